/* Times H5Dwrite from device memory under the connector against copying to the host and writing
 * natively, from file creation to close. Files go in the current directory. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    REPEATS = 5,
    MIB = 1 << 20
};
static const char path[] = "gpu-bench.h5";

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void check_file(const void *expected, size_t bytes)
{
    hid_t fapl = MUST(access_list_for(NULL)), file = H5Fopen(path, H5F_ACC_RDONLY, fapl);
    hid_t dataset = H5Oopen_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT);
    void *stored = malloc(bytes);
    MUST(H5Dread(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored));
    REQUIRE(memcmp(stored, expected, bytes) == 0);
    free(stored);
    H5Oclose(dataset);
    H5Fclose(file);
    H5Pclose(fapl);
    unlink(path);
}

static double time_writes(const char *device, hsize_t bytes, hsize_t per_call, bool direct)
{
    hid_t fapl = MUST(access_list_for(direct ? "" : NULL));
    double start = now();
    hid_t file = create_file(path, fapl, direct);
    hid_t dataset = create_dataset(file, H5T_NATIVE_UCHAR, 1, &bytes, NULL, 0);
    hid_t memory = H5Screate_simple(1, &per_call, NULL);
    void *host = direct ? NULL : malloc(per_call);
    for (hsize_t at = 0; at < bytes; at += per_call) {
        hid_t space = select_1d(bytes, at, 1, per_call);
        if (!direct)
            CU(cuMemcpyDtoH_v2(host, gpu_address(device + at), per_call));
        MUST(H5Dwrite(dataset, H5T_NATIVE_UCHAR, memory, space, H5P_DEFAULT,
                      direct ? device + at : host));
        H5Sclose(space);
    }
    free(host);
    H5Sclose(memory);
    H5Dclose(dataset);
    MUST(H5Fclose(file));
    return now() - start;
}

static void compare(const char *name, size_t bytes, size_t per_call)
{
    void *host = pattern(bytes, 1), *device = gpu_upload(host, bytes);
    double best[2] = {0};
    for (int run = 0; run < 2 * REPEATS; run++) {
        double seconds = time_writes(device, bytes, per_call, run % 2);
        check_file(host, bytes);
        if (run < 2 || seconds < best[run % 2])
            best[run % 2] = seconds;
    }
    printf("%-18s %14.4f %10.4f %7.2f\n", name, best[0], best[1], best[0] / best[1]);
    gpu_free(device);
    free(host);
}

int main(void)
{
    gpu_start();
    if (gpu.standin)
        puts("This is the stand-in driver: the times say nothing about a GPU.");
    printf("%-18s %14s %10s %7s\n", "best of 5", "copy, write s", "direct s", "ratio");
    compare("1 x 512 MiB", (size_t)512 * MIB, (size_t)512 * MIB);
    compare("256 x 1 MiB", (size_t)256 * MIB, MIB);
    compare("16,384 x 1 KiB", (size_t)16 * MIB, 1024);
    return 0;
}
