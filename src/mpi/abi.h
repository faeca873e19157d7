/* The two binary interfaces that MPI libraries have. Declaring them here lets one plugin, built
 * without MPI, serve either. A test compares them with mpi.h. */
#pragma once

/* X(name here, name in mpi.h, value in MPICH and its descendants, object in Open MPI) */
#define ABI_HANDLES(X)                                                                             \
    X(byte, MPI_BYTE, 0x4c00010d, ompi_mpi_byte)                                                   \
    X(int64, MPI_INT64_T, 0x4c00083a, ompi_mpi_int64_t)                                            \
    X(max, MPI_MAX, 0x58000001, ompi_mpi_op_max)                                                   \
    X(replace, MPI_REPLACE, 0x5800000d, ompi_mpi_op_replace)                                       \
    X(info_null, MPI_INFO_NULL, 0x1c000000, ompi_mpi_info_null)                                    \
    X(errors_return, MPI_ERRORS_RETURN, 0x54000001, ompi_mpi_errors_return)

/* X(name here, name in mpi.h, value in MPICH, value in Open MPI) */
#define ABI_NUMBERS(X)                                                                             \
    X(status_ignore, MPI_STATUS_IGNORE, 1, 0)                                                      \
    X(unequal, MPI_UNEQUAL, 3, 3)                                                                  \
    X(mode_nocheck, MPI_MODE_NOCHECK, 1024, 1)
