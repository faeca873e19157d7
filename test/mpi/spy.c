/* With it, pwrite here would be pwrite64, which is not what MPI libraries call. */
#undef _FILE_OFFSET_BITS

#include "spy.h"

#include "arrays.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct spy spy;

/* Returns the bytes if they are the connector's. */
static uint64_t count_call(const void *caller, uint64_t bytes)
{
    /* dladdr is slow, and there are few call sites. */
    static struct site {
        const void *caller;
        bool in_connector;
    } sites[1021];
    struct site *site = &sites[(uintptr_t)caller % COUNT_OF(sites)];
    if (site->caller != caller) {
        Dl_info object;
        site->caller = caller;
        site->in_connector = dladdr(caller, &object) && strstr(object.dli_fname, "libh5coalesce");
    }
    if (site->in_connector) {
        spy.connector.calls++;
        spy.connector.bytes += bytes;
    }
    return site->in_connector ? bytes : 0;
}

static uint64_t bytes_of(int count, MPI_Datatype type)
{
    int size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

static int ranks_of(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

static int sum_of(const int *counts, MPI_Comm comm)
{
    int sum = 0;
    for (int rank = 0; rank < ranks_of(comm); rank++)
        sum += counts[rank];
    return sum;
}

static bool is_root(int root, MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank == root;
}

#define COUNTED(name, parameters, arguments, bytes)                                                \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        count_call(__builtin_return_address(0), bytes);                                            \
        return PMPI_##name arguments;                                                              \
    }

#define OUT const void *out, int n, MPI_Datatype t
#define IN void *in, int m, MPI_Datatype u
#define IN_V void *in, const int *ms, const int *at, MPI_Datatype u
#define REDUCTION const void *out, void *in, int n, MPI_Datatype t, MPI_Op op
#define PEER int peer, int tag, MPI_Comm c
#define TARGET int peer, MPI_Aint at, int k, MPI_Datatype v

/* clang-format off */
COUNTED(Barrier, (MPI_Comm c), (c), 0)
COUNTED(Ibarrier, (MPI_Comm c, MPI_Request *r), (c, r), 0)
COUNTED(Bcast, (IN, int root, MPI_Comm c), (in, m, u, root, c), bytes_of(m, u))
COUNTED(Allreduce, (REDUCTION, MPI_Comm c), (out, in, n, t, op, c), 2 * bytes_of(n, t))
COUNTED(Exscan, (REDUCTION, MPI_Comm c), (out, in, n, t, op, c), 2 * bytes_of(n, t))
COUNTED(Reduce, (REDUCTION, int root, MPI_Comm c), (out, in, n, t, op, root, c), 2 * bytes_of(n, t))
COUNTED(Allgather, (OUT, IN, MPI_Comm c), (out, n, t, in, m, u, c),
        bytes_of(m, u) * (ranks_of(c) + 1))
COUNTED(Allgatherv, (OUT, IN_V, MPI_Comm c), (out, n, t, in, ms, at, u, c),
        bytes_of(n, t) + bytes_of(sum_of(ms, c), u))
COUNTED(Gather, (OUT, IN, int root, MPI_Comm c), (out, n, t, in, m, u, root, c),
        is_root(root, c) ? bytes_of(m, u) * ranks_of(c) : bytes_of(n, t))
COUNTED(Gatherv, (OUT, IN_V, int root, MPI_Comm c), (out, n, t, in, ms, at, u, root, c),
        is_root(root, c) ? bytes_of(sum_of(ms, c), u) : bytes_of(n, t))
COUNTED(Alltoall, (OUT, IN, MPI_Comm c), (out, n, t, in, m, u, c), 2 * bytes_of(m, u) * ranks_of(c))
COUNTED(Alltoallv, (const void *out, const int *ns, const int *from, MPI_Datatype t, IN_V, MPI_Comm c),
        (out, ns, from, t, in, ms, at, u, c), bytes_of(sum_of(ns, c), t) + bytes_of(sum_of(ms, c), u))
COUNTED(Get, (IN, TARGET, MPI_Win w), (in, m, u, peer, at, k, v, w), bytes_of(m, u))
COUNTED(Put, (OUT, TARGET, MPI_Win w), (out, n, t, peer, at, k, v, w), bytes_of(n, t))
COUNTED(Win_flush, (int peer, MPI_Win w), (peer, w), 0)
COUNTED(Win_flush_all, (MPI_Win w), (w), 0)
/* clang-format on */

#define MESSAGE(name, parameters, arguments, tally, bytes)                                         \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        spy.tally += count_call(__builtin_return_address(0), bytes);                               \
        return PMPI_##name arguments;                                                              \
    }

/* clang-format off */
MESSAGE(Send, (OUT, PEER), (out, n, t, peer, tag, c), data_sent, bytes_of(n, t))
MESSAGE(Isend, (OUT, PEER, MPI_Request *r), (out, n, t, peer, tag, c, r), data_sent, bytes_of(n, t))
MESSAGE(Issend, (OUT, PEER, MPI_Request *r), (out, n, t, peer, tag, c, r), data_sent, bytes_of(n, t))
MESSAGE(Recv, (IN, PEER, MPI_Status *s), (in, m, u, peer, tag, c, s), data_received, bytes_of(m, u))
MESSAGE(Irecv, (IN, PEER, MPI_Request *r), (in, m, u, peer, tag, c, r), data_received, bytes_of(m, u))
/* clang-format on */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the libraries differ */
int MPI_Fetch_and_op(const void *out, void *in, MPI_Datatype t, int peer, MPI_Aint at, MPI_Op op,
                     MPI_Win w)
{
    count_call(__builtin_return_address(0), 2 * bytes_of(1, t));
    if (!spy.exchanges_before_failure || --spy.exchanges_before_failure)
        return PMPI_Fetch_and_op(out, in, t, peer, at, op, w);
    if (spy.failure_takes_effect) {
        PMPI_Fetch_and_op(out, in, t, peer, at, op, w);
        PMPI_Win_flush(peer, w);
    }
    return MPI_ERR_OTHER;
}

#define REFUSABLE(name, parameters, arguments)                                                     \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        return spy.refuse_windows ? MPI_ERR_WIN : PMPI_##name arguments;                           \
    }

#define WINDOW MPI_Aint size, int unit, MPI_Info info, MPI_Comm c

/* clang-format off */
REFUSABLE(Win_create, (void *base, WINDOW, MPI_Win *w), (base, size, unit, info, c, w))
REFUSABLE(Win_allocate, (WINDOW, void *base, MPI_Win *w), (size, unit, info, c, base, w))
REFUSABLE(Win_allocate_shared, (WINDOW, void *base, MPI_Win *w), (size, unit, info, c, base, w))
REFUSABLE(Win_create_dynamic, (MPI_Info info, MPI_Comm c, MPI_Win *w), (info, c, w))
/* clang-format on */

static void note_refusal(int signal_number)
{
    (void)signal_number;
    spy.write_refused = 1;
}

static rlim_t limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max});
    return limit.rlim_cur;
}

/* As against metadata, whose failure on one rank hangs HDF5 itself. */
static bool is_writing_a_dataset(void)
{
    void *frames[64];
    for (int i = backtrace(frames, COUNT_OF(frames)); i-- > 0;) {
        Dl_info place;
        if (dladdr(frames[i], &place) && place.dli_sname &&
            (!strcmp(place.dli_sname, "H5D__write") ||
             !strcmp(place.dli_sname, "H5D__chunk_direct_write")))
            return true;
    }
    return false;
}

static int write_file(__typeof__(PMPI_File_write_at) *write, MPI_File file, MPI_Offset at, OUT,
                      MPI_Status *status)
{
    if (!spy.fail_next_write || !is_writing_a_dataset())
        return write(file, at, out, n, t, status);
    spy.fail_next_write = false;
    signal(SIGXFSZ, note_refusal);
    rlim_t usual = limit_file_size(0);
    int result = write(file, at, out, n, t, status);
    limit_file_size(usual);
    return result;
}

#define FILE_WRITE(name, tally)                                                                    \
    int MPI_##name(MPI_File file, MPI_Offset at, OUT, MPI_Status *status)                          \
    {                                                                                              \
        spy.tally++;                                                                               \
        return write_file(PMPI_##name, file, at, out, n, t, status);                               \
    }

FILE_WRITE(File_write_at, independent_writes)
FILE_WRITE(File_write_at_all, collective_writes)

static void delay_write(void)
{
    if (spy.next_write_delay_us > 0)
        usleep((unsigned)spy.next_write_delay_us);
    spy.next_write_delay_us = 0;
}

static ssize_t count_write(ssize_t written)
{
    spy.system_writes.calls++;
    spy.system_writes.bytes += written > 0 ? (uint64_t)written : 0;
    return written;
}

ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset)
{
    delay_write();
    return count_write(syscall(SYS_pwrite64, file, bytes, count, offset));
}

ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset)
{
    delay_write();
    return count_write(syscall(SYS_pwritev, file, parts, count, offset, 0));
}

/* No test looks at the disk after a power cut, and waiting for it would take most of their time. */
int fsync(int file)
{
    (void)file;
    return 0;
}

int statvfs64(const char *path, struct statvfs64 *status)
{
    int (*real)(const char *, struct statvfs64 *);
    *(void **)&real = dlsym(RTLD_NEXT, "statvfs64");
    int result = real(path, status);
    if (spy.shared_memory_size && strcmp(path, "/dev/shm") == 0) {
        status->f_blocks = spy.shared_memory_size / status->f_frsize;
        status->f_bavail = spy.shared_memory_free / status->f_frsize;
    }
    return result;
}

int MPI_Get_library_version(char *version, int *length)
{
    if (!spy.library_version)
        return PMPI_Get_library_version(version, length);
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", spy.library_version);
    return MPI_SUCCESS;
}
