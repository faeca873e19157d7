#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

hid_t create_file(const char *path, hid_t fapl, bool coalesced)
{
    hid_t file = proven(MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), coalesced);
    H5Pclose(fapl);
    return file;
}

hid_t scratch_file(const char *options)
{
    char path[] = "gpu-XXXXXX";
    close(mkstemp(path));
    hid_t file = create_file(path, MUST(access_list_for(options)), options != NULL);
    unlink(path);
    return file;
}

hid_t create_dataset(hid_t file, hid_t type, int rank, const hsize_t *dims, const hsize_t *chunk,
                     int deflate_level)
{
    static unsigned created;
    char name[16];
    snprintf(name, sizeof name, "d%u", created++);
    hid_t space = H5Screate_simple(rank, dims, NULL), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    if (chunk)
        H5Pset_chunk(dcpl, rank, chunk);
    if (chunk && deflate_level)
        H5Pset_deflate(dcpl, (unsigned)deflate_level);
    hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    REQUIRE(dataset >= 0);
    H5Pclose(dcpl);
    H5Sclose(space);
    return dataset;
}

hid_t select_1d(hsize_t extent, hsize_t start, hsize_t stride, hsize_t count)
{
    hid_t space = H5Screate_simple(1, &extent, NULL);
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, NULL));
    return space;
}

bool device_equals(const void *device, const void *host, size_t size)
{
    void *copy = gpu_download(device, size);
    bool equal = memcmp(copy, host, size) == 0;
    free(copy);
    return equal;
}
