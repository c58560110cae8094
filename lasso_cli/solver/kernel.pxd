# The C types of kernel.py. Keep the two files consistent.

cimport cython

from lasso_cli.solver.cholesky cimport CholeskyFactor, compute_dot, subtract_four_rows, subtract_row

cdef double JITTER, MIN_INDEPENDENT_PIVOT
cdef Py_ssize_t MAX_ITERATIONS

@cython.locals(
    entry_count=Py_ssize_t, dense_count=Py_ssize_t, row_start=Py_ssize_t,
    i=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t)
cpdef add_sparse_products(
    const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns, const double[::1] values,
    const double[:, ::1] dense, double[:, ::1] mixed, double[:, ::1] cross)

cpdef double soft_threshold(
    double rho, double threshold, double curvature, double sign) noexcept nogil

@cython.locals(half_count=Py_ssize_t, difference=double, i=Py_ssize_t)
cpdef bint has_loss_converged(
    const double[::1] losses, Py_ssize_t count, Py_ssize_t patience, double tolerance
) noexcept nogil


cdef class Descent:
    cdef const double[:, ::1] gram
    cdef const double[::1] linear, l1, l2, signs
    cdef double[::1] weights
    cdef readonly double[::1] curvatures
    cdef Py_ssize_t width
    cdef public double penalty

    cdef double compute_rho(self, Py_ssize_t j) noexcept nogil
    cdef double compute_update(self, Py_ssize_t j, double rho) noexcept nogil
    cpdef double update_coordinate(self, Py_ssize_t j)

    @cython.locals(total=double, j=Py_ssize_t)
    cdef double compute_loss(self) noexcept nogil

    @cython.locals(
        sweep_count=Py_ssize_t, max_sweeps=Py_ssize_t, has_converged=bint, max_change=double,
        j=Py_ssize_t)
    cpdef Py_ssize_t run_sweeps(self, double tolerance, Py_ssize_t patience, double[::1] losses)


@cython.final
cdef class ActiveSet(Descent):
    cdef CholeskyFactor factor
    cdef double[::1] gradient, initial_gradient, trial_gradient
    cdef double[::1] active_signs, support_weights, residuals, direction
    cdef Py_ssize_t[::1] support, candidates
    cdef double target_sd, absolute_tolerance
    cdef bint is_exchanging

    @cython.locals(penalty_count=Py_ssize_t, i=Py_ssize_t, j=Py_ssize_t, _=Py_ssize_t)
    cpdef solve_penalties(self, const double[::1] penalties, double[:, ::1] path)

    @cython.locals(norm=double, j=Py_ssize_t, k=Py_ssize_t)
    cdef void refresh_gradient(self) noexcept nogil

    cdef double get_tolerance(self, Py_ssize_t j) noexcept nogil

    @cython.locals(is_optimal=bint, j=Py_ssize_t, k=Py_ssize_t)
    cdef bint is_support_optimal(self) noexcept nogil

    @cython.locals(step_length=double, blocking_index=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t)
    cdef void take_newton_step(self) noexcept nogil

    @cython.locals(k=Py_ssize_t)
    cdef void remove_column(self, Py_ssize_t index) noexcept nogil

    cdef bint is_violator(self, Py_ssize_t j, double gradient) noexcept nogil

    @cython.locals(next_column=Py_ssize_t, j=Py_ssize_t, row=Py_ssize_t, is_batch_full=bint)
    cdef bint add_violators(self) noexcept nogil

    @cython.locals(count=Py_ssize_t, j=Py_ssize_t)
    cdef Py_ssize_t select_candidates(self, Py_ssize_t first_column, Py_ssize_t max_count) noexcept nogil

    @cython.locals(k=Py_ssize_t)
    cdef void gather_products(self, Py_ssize_t row, Py_ssize_t start) noexcept nogil

    cdef void add_candidate(self, Py_ssize_t row, bint is_first) noexcept nogil
