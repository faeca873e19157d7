#include "support.h"

#include <h5coalesce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

hid_t access_properties(const char *options)
{
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    REQUIRE((options ? h5coalesce_set_fapl(fapl, options) : H5Pset_vol(fapl, H5VL_NATIVE, NULL)) >=
            0);
    return fapl;
}

hid_t create_file(const char *path, hid_t fapl, const char *connector)
{
    char name[32];
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    REQUIRE(H5VLget_connector_name(file, name, sizeof name) > 0 && strcmp(name, connector) == 0);
    H5Pclose(fapl);
    return file;
}

hid_t scratch_file(const char *options)
{
    char path[] = "gpu-XXXXXX";
    close(mkstemp(path));
    hid_t file = create_file(path, access_properties(options), options ? "coalesce" : "native");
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
    REQUIRE(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, NULL) >= 0);
    return space;
}

uint64_t counter(hid_t object, const char *name)
{
    uint64_t value;
    REQUIRE(h5coalesce_get_counter(object, name, &value) >= 0);
    return value;
}

static herr_t find_text(unsigned depth, const H5E_error2_t *error, void *wanted)
{
    (void)depth;
    const char **text = wanted;
    if (*text && strstr(error->desc, *text))
        *text = NULL;
    return 0;
}

bool error_mentions(const char *text)
{
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_text, (void *)&text);
    return !text;
}

bool device_equals(const void *device, const void *host, size_t size)
{
    void *copy = gpu_download(device, size);
    bool equal = memcmp(copy, host, size) == 0;
    free(copy);
    return equal;
}
