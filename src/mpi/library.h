/* The MPI library that the host's HDF5 uses, found when a file first needs it. */
#pragma once

#include "mpi/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An int or a pointer, which are passed alike. Zero one before MPI stores to it, then adopt it. */
typedef intptr_t mpi_handle;

#define MPI_FUNCTIONS(X)                                                                           \
    X(Allgather, (const void *, int, mpi_handle, void *, int, mpi_handle, mpi_handle))             \
    X(Allreduce, (const void *, void *, int, mpi_handle, mpi_handle, mpi_handle))                  \
    X(Alltoall, (const void *, int, mpi_handle, void *, int, mpi_handle, mpi_handle))              \
    X(Comm_compare, (mpi_handle, mpi_handle, int *))                                               \
    X(Comm_free, (mpi_handle *))                                                                   \
    X(Comm_rank, (mpi_handle, int *))                                                              \
    X(Comm_set_errhandler, (mpi_handle, mpi_handle))                                               \
    X(Comm_size, (mpi_handle, int *))                                                              \
    X(Errhandler_free, (mpi_handle *))                                                             \
    X(Error_string, (int, char *, int *))                                                          \
    X(Exscan, (const void *, void *, int, mpi_handle, mpi_handle, mpi_handle))                     \
    X(Fetch_and_op, (const void *, void *, mpi_handle, int, intptr_t, mpi_handle, mpi_handle))     \
    X(File_create_errhandler, (void (*)(void *, int *, ...), mpi_handle *))                        \
    X(File_get_errhandler, (void *, mpi_handle *))                                                 \
    X(File_set_errhandler, (void *, mpi_handle))                                                   \
    X(File_get_info, (void *, mpi_handle *))                                                       \
    X(File_set_view, (void *, int64_t, mpi_handle, mpi_handle, const char *, mpi_handle))          \
    X(Finalized, (int *))                                                                          \
    X(Get, (void *, int, mpi_handle, int, intptr_t, int, mpi_handle, mpi_handle))                  \
    X(Get_library_version, (char *, int *))                                                        \
    X(Info_free, (mpi_handle *))                                                                   \
    X(Info_get, (mpi_handle, const char *, int, char *, int *))                                    \
    X(Isend, (const void *, int, mpi_handle, int, int, mpi_handle, mpi_handle *))                  \
    X(Recv, (void *, int, mpi_handle, int, int, mpi_handle, intptr_t))                             \
    X(Send, (const void *, int, mpi_handle, int, int, mpi_handle))                                 \
    X(Wait, (mpi_handle *, intptr_t))                                                              \
    X(Win_allocate, (intptr_t, int, mpi_handle, mpi_handle, void *, mpi_handle *))                 \
    X(Win_flush, (int, mpi_handle))                                                                \
    X(Win_flush_all, (mpi_handle))                                                                 \
    X(Win_free, (mpi_handle *))                                                                    \
    X(Win_lock_all, (int, mpi_handle))                                                             \
    X(Win_set_errhandler, (mpi_handle, mpi_handle))                                                \
    X(Win_sync, (mpi_handle))                                                                      \
    X(Win_unlock_all, (mpi_handle))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
struct mpi {
#define X(name, parameters) int(*name) parameters;
    MPI_FUNCTIONS(X)
#undef X
#define X(name, standard, mpich, open_mpi) mpi_handle name;
    ABI_HANDLES(X)
    ABI_NUMBERS(X)
#undef X
    bool known; /* otherwise only calls that take no constant may be made */
    bool int_handles;
};
/* NOLINTEND(bugprone-macro-parentheses) */

extern struct mpi mpi;

/* False if the library lacks a function. */
bool mpi_load(void);

/* Makes each 64-bit word the largest that any rank has. */
bool mpi_agree(mpi_handle comm, void *words, size_t bytes);

static inline mpi_handle mpi_adopt(mpi_handle stored)
{
    return mpi.int_handles ? (int32_t)stored : stored;
}
