/* Writes 1-D datasets in small pieces, or reads them back, through HDF5_VOL_CONNECTOR.
 * It asks only for what limited back ends offer: fixed sizes, native types, one block a call. */
#include "arrays.h"
#include "check.h"

#include <hdf5.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE = 16,
    PIECES = 512,
    SHARE = PIECE * PIECES /* the elements of each dataset that one rank owns */
};

static const struct pattern {
    const char *name;
    int step;  /* from one piece to the next, modulo PIECES */
    int count; /* pieces written: more than PIECES overwrites, fewer leaves gaps */
} patterns[] = {
    {"forwards", 1, PIECES},          {"backwards", PIECES - 1, PIECES}, {"shuffled", 197, PIECES},
    {"overwritten", 5, PIECES + 100}, {"gaps", 3, PIECES / 2},
};

enum {
    PATTERNS = COUNT_OF(patterns)
};

static int rank, ranks;

static int piece_start(const struct pattern *pattern, int turn)
{
    return turn * pattern->step % PIECES * PIECE;
}

static void fill_piece(int *values, int pattern, int turn)
{
    for (int i = 0; i < PIECE; i++)
        values[i] = 1 + ((rank * PATTERNS + pattern) * 2 * PIECES + turn) * PIECE + i;
}

static void transfer(hid_t dataset, bool writing, int offset, hsize_t count, int *values)
{
    hsize_t start = (hsize_t)rank * SHARE + (hsize_t)offset;
    hid_t memory = H5Screate_simple(1, &count, NULL);
    hid_t space = MUST(H5Dget_space(dataset));
    hid_t plist = H5Pcreate(H5P_DATASET_XFER);
    if (ranks > 1)
        H5Pset_dxpl_mpio(plist, H5FD_MPIO_COLLECTIVE);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL);
    if (writing)
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, plist, values));
    else
        MUST(H5Dread(dataset, H5T_NATIVE_INT, memory, space, plist, values));
    H5Pclose(plist);
    H5Sclose(space);
    H5Sclose(memory);
}

static void write_datasets(hid_t file)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)ranks * SHARE}, NULL);
    for (int p = 0; p < PATTERNS; p++) {
        hid_t dataset = MUST(H5Dcreate2(file, patterns[p].name, H5T_NATIVE_INT, space, H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT));
        for (int turn = 0; turn < patterns[p].count; turn++) {
            int values[PIECE];
            fill_piece(values, p, turn);
            transfer(dataset, true, piece_start(&patterns[p], turn), PIECE, values);
        }
        MUST(H5Dclose(dataset));
    }
    H5Sclose(space);
}

/* Back ends differ in what unwritten elements read as, so those are not compared. */
static int count_wrong(hid_t file, int p)
{
    int expected[SHARE] = {0};
    int found[SHARE] = {0};
    for (int turn = 0; turn < patterns[p].count; turn++)
        fill_piece(expected + piece_start(&patterns[p], turn), p, turn);
    hid_t dataset = MUST(H5Dopen2(file, patterns[p].name, H5P_DEFAULT));
    transfer(dataset, false, 0, SHARE, found);
    MUST(H5Dclose(dataset));
    int wrong = 0;
    for (int i = 0; i < SHARE; i++)
        wrong += expected[i] != 0 && found[i] != expected[i];
    return wrong;
}

int main(int argc, char **argv)
{
    bool writing = argc == 3 && strcmp(argv[1], "write") == 0;
    if (!writing && !(argc == 3 && strcmp(argv[1], "read") == 0)) {
        fputs("usage: stacking write|read FILE\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS)); /* loads the connector */
    if (ranks > 1)
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = MUST(writing ? H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access)
                              : H5Fopen(argv[2], H5F_ACC_RDONLY, access));
    char connector[64] = "";
    H5VLget_connector_name(file, connector, sizeof connector);

    if (writing)
        write_datasets(file);
    bool right = true;
    for (int p = 0; p < PATTERNS && !writing; p++) {
        int wrong = count_wrong(file, p);
        printf("%s: rank %d, %s: %d wrong\n", connector, rank, patterns[p].name, wrong);
        right = right && wrong == 0;
    }
    MUST(H5Fclose(file));
    H5Pclose(access);
    H5close();
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
