# The C types of cholesky.py. Keep the two files consistent.

cimport cython

cdef Py_ssize_t BATCH_SIZE

@cython.locals(total=double, j=Py_ssize_t)
cpdef double compute_dot(
    const double[:, ::1] matrix, Py_ssize_t row, const double[::1] vector,
    Py_ssize_t start, Py_ssize_t stop) noexcept nogil

@cython.locals(j=Py_ssize_t)
cpdef void subtract_row(
    double[::1] vector, double scale, const double[:, ::1] matrix, Py_ssize_t row,
    Py_ssize_t start, Py_ssize_t stop) noexcept nogil

@cython.locals(j=Py_ssize_t)
cpdef void subtract_four_rows(
    double[::1] vector, const double[::1] scales, const double[:, ::1] matrix,
    const Py_ssize_t[::1] rows, Py_ssize_t first, Py_ssize_t start, Py_ssize_t stop) noexcept nogil

@cython.locals(total0=double, total1=double, total2=double, total3=double, j=Py_ssize_t)
cdef void subtract_four_dots(
    double[::1] vector, const double[:, ::1] matrix, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil


@cython.final
cdef class CholeskyFactor:
    cdef double[:, ::1] upper, batch
    cdef Py_ssize_t[::1] row_indices, appended_rows
    cdef Py_ssize_t size, batch_start

    @cython.locals(first=Py_ssize_t)
    cdef void solve_lower(self, double[::1] vector) noexcept nogil

    @cython.locals(stop=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t)
    cdef void solve_lower_block(self, double[::1] vector, Py_ssize_t first) noexcept nogil

    @cython.locals(
        block_index=Py_ssize_t, first=Py_ssize_t, stop=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t)
    cdef void solve_upper(self, double[::1] vector) noexcept nogil

    @cython.locals(first=Py_ssize_t, row=Py_ssize_t)
    cdef void solve_batch(self, Py_ssize_t row_count) noexcept nogil

    @cython.locals(k=Py_ssize_t)
    cdef double compute_pivot(self, Py_ssize_t row, double diagonal) noexcept nogil

    @cython.locals(k=Py_ssize_t)
    cdef void append_column(self, Py_ssize_t row, double pivot) noexcept nogil

    @cython.locals(top=double, bottom=double, radius=double, j=Py_ssize_t, k=Py_ssize_t)
    cdef void remove_column(self, Py_ssize_t index, double[::1] vector) noexcept nogil
