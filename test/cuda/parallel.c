/* Run under mpiexec. Only the even ranks load CUDA, so a rank that made an extra collective call
 * for its device memory would hang. */
#include "support.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;
static hid_t collective;

static bool has_gpu(void)
{
    return rank % 2 == 0;
}

static void *place(void *host, size_t bytes)
{
    return has_gpu() ? gpu_upload(host, bytes) : memcpy(malloc(bytes), host, bytes);
}

/* Frees both. */
static void require_same(void *placed, void *host, size_t bytes)
{
    REQUIRE(has_gpu() ? device_equals(placed, host, bytes) : memcmp(placed, host, bytes) == 0);
    (has_gpu() ? gpu_free : free)(placed);
    free(host);
}

static hid_t share_of(int owner, hsize_t count)
{
    return select_1d(count * (hsize_t)ranks, count * (hsize_t)owner, 1, count);
}

/* Each rank writes its share of two datasets three times, and reads its neighbour's. */
static void exchange(hid_t file, hsize_t count, int deflate_level, hid_t dxpl)
{
    hsize_t extent = count * (hsize_t)ranks, chunk = count / 2 + 1;
    size_t bytes = count * sizeof(int);
    int neighbour = (rank + 1) % ranks;
    hid_t datasets[] = {create_dataset(file, H5T_NATIVE_INT, 1, &extent, NULL, 0),
                        create_dataset(file, H5T_NATIVE_INT, 1, &extent, &chunk, deflate_level)};
    hid_t own = share_of(rank, count), other = share_of(neighbour, count);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));

    for (unsigned round = 0; round < 3; round++) {
        void *host = pattern(bytes, 10 * round + (unsigned)rank), *placed = place(host, bytes);
        MUST(H5Dwrite_multi(2, datasets, (hid_t[]){H5T_NATIVE_INT, H5T_NATIVE_INT},
                            (hid_t[]){memory, memory}, (hid_t[]){own, own}, dxpl,
                            (const void *[]){placed, host}));
        MUST(H5Dwrite(datasets[1], H5T_NATIVE_INT, memory, own, dxpl, placed));
        require_same(placed, host, bytes);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++) {
        void *host = calloc(1, bytes), *placed = place(host, bytes);
        MUST(H5Dread(datasets[i], H5T_NATIVE_INT, memory, other, dxpl, placed));
        require_same(placed, pattern(bytes, 20 + (unsigned)neighbour), bytes);
        MUST(H5Dclose(datasets[i]));
        free(host);
    }
    H5Sclose(memory);
    H5Sclose(other);
    H5Sclose(own);
}

static void a_failed_copy_on_one_rank_does_not_hang_the_others(hid_t file, hsize_t count)
{
    hsize_t extent = count * (hsize_t)ranks;
    hid_t dataset = create_dataset(file, H5T_NATIVE_INT, 1, &extent, NULL, 0);
    hid_t own = share_of(rank, count);
    void *host = pattern(count * sizeof(int), 1), *placed = place(host, count * sizeof(int));
    if (gpu.standin)
        gpu.standin->fail_copy = 1;
    herr_t status;
    H5E_BEGIN_TRY
    status = H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, own, collective, placed);
    H5E_END_TRY
    REQUIRE((status < 0) == (gpu.standin != NULL));
    if (gpu.standin)
        gpu.standin->fail_copy = 0;
    require_same(placed, host, count * sizeof(int));
    H5Sclose(own);
    H5Dclose(dataset);
}

static void run(const char *path, const char *options, bool compressed)
{
    static const hsize_t small_and_over_budget[] = {50, 300000};
    hid_t fapl = MUST(access_list_for(options));
    H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = create_file(path, fapl, true);
    for (int i = 0; i < 2; i++) {
        hsize_t count = small_and_over_budget[i];
        exchange(file, count, compressed, collective);
        if (compressed)
            continue;
        a_failed_copy_on_one_rank_does_not_hang_the_others(file, count);
        if (!strstr(options, "relaxed"))
            exchange(file, count, 0, H5P_DEFAULT);
    }
    /* A collective write to a compressed dataset has to be staged whole. */
    REQUIRE(compressed || counter(file, "peak_memory") <= 1 << 20);
    MUST(H5Fclose(file));
}

/* Here the independent pieces of a large call would fail, or leave other ranks waiting. */
static void run_without_pieces(const char *path, bool needs_sync)
{
    hid_t fapl = MUST(access_list_for("budget=1MiB"));
    H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_libver_bounds(fapl, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    H5Pset_all_coll_metadata_ops(fapl, !needs_sync);
    if (needs_sync)
        setenv("HDF5_DO_MPI_FILE_SYNC", "1", 1);
    hid_t file = create_file(path, fapl, true);
    unsetenv("HDF5_DO_MPI_FILE_SYNC");
    exchange(file, 300000, 0, collective);
    MUST(H5Fclose(file));
}

int main(int argc, char **argv)
{
    const char *path = "gpu-parallel.h5";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (has_gpu())
        gpu_start();
    collective = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE);
    for (int compressed = 0; compressed < 2; compressed++) {
        run(path, "budget=1MiB;mpi=exact", compressed);
        run(path, "budget=1MiB;mpi=relaxed", compressed);
        run(path, "budget=1MiB;mpi=off", compressed);
    }
    run_without_pieces(path, true);
    run_without_pieces(path, false);
    H5Pclose(collective);
    if (rank == 0)
        MPI_File_delete(path, MPI_INFO_NULL);
    return MPI_Finalize();
}
