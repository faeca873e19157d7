/* Ranks that share one file. Each rank writes its own part of every step. */
#include "support.h"

#include <mpi.h>

enum {
    DATASETS = 40,
    PIECE = 25 /* doubles: 200 bytes */
};

static hsize_t ask_world(int (*query)(MPI_Comm, int *))
{
    int answer;
    query(MPI_COMM_WORLD, &answer);
    return (hsize_t)answer;
}

static hid_t create_shared_file(H5FD_mpio_xfer_t mode)
{
    transfer_list = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer_list, mode);
    MPI_Barrier(MPI_COMM_WORLD);
    return create_file();
}

static void close_shared_file(hid_t file)
{
    H5Fclose(file);
    MPI_Barrier(MPI_COMM_WORLD);
    stop_clock();
    H5Pclose(transfer_list);
}

/* The layout gives the storage; the steps give the length. */
static void write_steps(H5FD_mpio_xfer_t mode, hsize_t count, hsize_t steps, hsize_t piece,
                        struct layout layout)
{
    hsize_t rank = ask_world(MPI_Comm_rank), ranks = ask_world(MPI_Comm_size);
    hsize_t length = steps * ranks * piece;
    const double *data = weather(1, (length + count) / 360 + 1, 360);
    layout.rank = 1;
    layout.dims[0] = layout.unlimited ? 0 : length;
    hid_t file = create_shared_file(mode);
    hid_t *datasets = create_datasets(file, count, &layout);
    for (hsize_t step = 0; step < steps; step++)
        for (hsize_t i = 0; i < count; i++) {
            hsize_t start = (step * ranks + rank) * piece;
            if (layout.unlimited)
                H5Dset_extent(datasets[i], AT((step + 1) * ranks * piece));
            write_box(datasets[i], &start, &piece, data + start + i);
        }
    close_datasets(datasets, count);
    close_shared_file(file);
}

static const struct layout contiguous, chunked = {.chunk = {4096}};

static void mpi_collective(void)
{
    write_steps(H5FD_MPIO_COLLECTIVE, DATASETS, scaled(600), PIECE, contiguous);
}

static void mpi_collective_chunked(void)
{
    write_steps(H5FD_MPIO_COLLECTIVE, DATASETS, scaled(600), PIECE, chunked);
}

static void mpi_independent(void)
{
    write_steps(H5FD_MPIO_INDEPENDENT, DATASETS, scaled(600), PIECE, contiguous);
}

static void mpi_independent_chunked(void)
{
    write_steps(H5FD_MPIO_INDEPENDENT, DATASETS, scaled(600), PIECE, chunked);
}

static void mpi_append(void)
{
    write_steps(H5FD_MPIO_COLLECTIVE, 10, scaled(600), PIECE,
                (struct layout){.chunk = {4096}, .unlimited = true});
}

static void mpi_gzip(void)
{
    write_steps(H5FD_MPIO_COLLECTIVE, 4, scaled(400), PIECE,
                (struct layout){.chunk = {4096}, .gzip = 4});
}

static void mpi_large(void)
{
    write_steps(H5FD_MPIO_COLLECTIVE, 8, 1, scaled(2 << 20), contiguous);
}

static void mpi_columns(void)
{
    hsize_t rank = ask_world(MPI_Comm_rank), ranks = ask_world(MPI_Comm_size);
    hsize_t height = scaled(1000), width = 200 * ranks;
    const double *data = noise(height * width);
    hid_t file = create_shared_file(H5FD_MPIO_COLLECTIVE);
    hid_t dataset = create_dataset(file, "a", &(struct layout){.rank = 2, .dims = {height, width}});
    for (hsize_t column = rank; column < width; column += ranks)
        write_box(dataset, AT(0, column), AT(height, 1), data + column * height);
    H5Dclose(dataset);
    close_shared_file(file);
}

static const struct workload shared[] = {
    WORKLOAD(mpi_collective),
    WORKLOAD(mpi_collective_chunked),
    WORKLOAD(mpi_independent),
    WORKLOAD(mpi_independent_chunked),
    WORKLOAD(mpi_append),
    WORKLOAD(mpi_gzip),
    WORKLOAD(mpi_large),
    WORKLOAD(mpi_columns),
    {0},
};

const struct workload *const workload_tables[] = {shared, NULL};
