# The C types of kernel.py. Keep the two files consistent.

cimport cython
from libc.math cimport exp, hypot, isnan, log

@cython.locals(
    north_center=double, east_center=double, north_width=double, east_width=double, mean=double,
    floor=double, max_square=double, north_inverse=double, east_inverse=double,
    north_factor=double, east_factor=double, height=double, north_distance=double,
    east_distance=double, square=double, row_count=Py_ssize_t, row=Py_ssize_t)
cpdef fill_radial_basis(
    tuple params, double[::1] out, const double[:] north, const double[:] east,
    const double[:] north_sd, const double[:] east_sd)

@cython.locals(level_index=double, share=double, value=double, row_count=Py_ssize_t, row=Py_ssize_t)
cpdef fill_indicator(tuple params, double[::1] out, const double[:] index)

@cython.locals(start=double, end=double, value=double, row_count=Py_ssize_t, row=Py_ssize_t)
cpdef fill_ramp(tuple params, double[::1] out, const double[:] x)
