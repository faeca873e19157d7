#include "mpi/library.h"

#include "host/host.h"

#include <string.h>

struct mpi mpi;

enum {
    VERSION_TEXT_MAX = 8192,
    AGREEMENT_MAX = 32
};

static bool recognize(void)
{
    static char version[VERSION_TEXT_MAX];
    int length;
    /* A library with the standard ABI of MPI 5 has other constants, whoever made it. */
    int (*abi_version)(int *, int *), major = -1, minor;
    *(void **)&abi_version = host_symbol("MPI_Abi_get_version");
    if (abi_version)
        abi_version(&major, &minor);
    if (major > 0 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
        mpi.Get_library_version(version, &length) != 0)
        return false;

    mpi.int_handles =
        strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI");
    if (!mpi.int_handles && !strstr(version, "Open MPI"))
        return false;
#define X(name, standard, mpich, open_mpi)                                                         \
    if (!(mpi.name = mpi.int_handles ? (mpich) : (mpi_handle)host_symbol(#open_mpi)))              \
        return false;
    ABI_HANDLES(X)
#undef X
#define X(name, standard, mpich, open_mpi) mpi.name = (int[]){open_mpi, mpich}[mpi.int_handles];
    ABI_NUMBERS(X)
#undef X
    return true;
}

bool mpi_load(void)
{
    static bool loaded;
    if (loaded)
        return true;
#define X(name, parameters)                                                                        \
    if (!(*(void **)&mpi.name = host_symbol("MPI_" #name)))                                        \
        return false;
    MPI_FUNCTIONS(X)
#undef X
    mpi.known = recognize();
    return loaded = true;
}

bool mpi_agree(mpi_handle comm, void *words, size_t bytes)
{
    int64_t mine[AGREEMENT_MAX];
    memcpy(mine, words, bytes);
    return mpi.Allreduce(mine, words, (int)(bytes / sizeof *mine), mpi.int64, mpi.max, comm) == 0;
}
