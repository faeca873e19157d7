/* The plugin is built without mpi.h, so it declares MPI's constants itself. */
#include "mpi/abi.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>

#ifdef OPEN_MPI
#define HANDLE(mpich, open_mpi) (intptr_t) dlsym(RTLD_DEFAULT, #open_mpi)
#define NUMBER(mpich, open_mpi) (open_mpi)
#else
#define HANDLE(mpich, open_mpi) (mpich)
#define NUMBER(mpich, open_mpi) (mpich)
#endif

Test(abi, handles_match_the_header)
{
#define X(name, standard, mpich, open_mpi)                                                         \
    cr_expect_eq((intptr_t)(standard), HANDLE(mpich, open_mpi), #standard);
    ABI_HANDLES(X)
#undef X
}

Test(abi, numbers_match_the_header)
{
#define X(name, standard, mpich, open_mpi)                                                         \
    cr_expect_eq((intptr_t)(standard), NUMBER(mpich, open_mpi), #standard);
    ABI_NUMBERS(X)
#undef X
}

Test(abi, sizes_match_the_header)
{
    cr_expect_eq(sizeof(MPI_Aint), sizeof(intptr_t));
    cr_expect_eq(sizeof(MPI_Comm), NUMBER(sizeof(int32_t), sizeof(intptr_t)));
    cr_expect_eq(sizeof(MPI_Win), sizeof(MPI_Comm));
    cr_expect_eq(sizeof(MPI_Info), sizeof(MPI_Comm));
    cr_expect_eq(sizeof(MPI_File), sizeof(void *));
}
