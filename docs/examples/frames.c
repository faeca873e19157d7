/* A plain HDF5 program that knows nothing of the connector. It saves one frame a step into a
 * compressed dataset whose chunks span many frames, so HDF5 recompresses them at every step.
 *   frames write FILE   prints the seconds from creating the file to closing it
 *   frames read FILE    prints the data as raw bytes */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FRAMES = 40,
    ROWS = 180,
    COLUMNS = 360
};

static float data[FRAMES][ROWS][COLUMNS];

/* HDF5 has printed the cause already. */
static hid_t checked(hid_t result)
{
    if (result < 0)
        exit(EXIT_FAILURE);
    return result;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void simulate(void)
{
    for (int step = 0; step < FRAMES; step++)
        for (int y = 0; y < ROWS; y++)
            for (int x = 0; x < COLUMNS; x++)
                data[step][y][x] = (float)((x + step) * y) / 64 + (float)(rand() % 16);
}

static void write_frames(const char *path)
{
    hsize_t shape[] = {FRAMES, ROWS, COLUMNS}, frame[] = {1, ROWS, COLUMNS};
    hid_t file = checked(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = H5Screate_simple(3, shape, NULL), memory = H5Screate_simple(3, frame, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    checked(H5Pset_chunk(layout, 3, (hsize_t[]){FRAMES, ROWS / 4, COLUMNS / 4}));
    checked(H5Pset_shuffle(layout));
    checked(H5Pset_deflate(layout, 4));
    hid_t dataset = checked(
        H5Dcreate2(file, "frames", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    for (hsize_t step = 0; step < FRAMES; step++) {
        checked(
            H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){step, 0, 0}, NULL, frame, NULL));
        checked(H5Dwrite(dataset, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, data[step]));
    }
    checked(H5Dclose(dataset));
    checked(H5Fclose(file));
    H5Pclose(layout);
    H5Sclose(memory);
    H5Sclose(space);
}

static void read_frames(const char *path)
{
    hid_t file = checked(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t dataset = checked(H5Dopen2(file, "frames", H5P_DEFAULT));
    checked(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    H5Dclose(dataset);
    H5Fclose(file);
}

int main(int count, char **arguments)
{
    if (count == 3 && strcmp(arguments[1], "write") == 0) {
        simulate();
        double start = seconds();
        write_frames(arguments[2]);
        printf("%.4f\n", seconds() - start);
        return EXIT_SUCCESS;
    }
    if (count == 3 && strcmp(arguments[1], "read") == 0) {
        read_frames(arguments[2]);
        return fwrite(data, sizeof data, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    fputs("usage: frames write|read FILE\n", stderr);
    return 2;
}
