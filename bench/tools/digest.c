#include "files.h"

#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLAB_BYTES = 1 << 20,
    SLAB_CHUNKS = 256 /* a read of very many chunks is slow */
};

static const char *file_name;
static uint64_t hash;

static void mix(uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15 + 1;
    hash ^= hash >> 32;
}

static void hash_bytes(const char *bytes, size_t size)
{
    uint64_t word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        mix(word);
    }
    word = size << 56;
    memcpy(&word, bytes, size);
    mix(word);
}

static void *buffer_for(hid_t type, hid_t space)
{
    void *buffer = calloc((size_t)H5Sget_simple_extent_npoints(space) + 1, H5Tget_size(type));
    if (!buffer)
        die("out of memory");
    return buffer;
}

static void hash_and_free(hid_t type, hid_t space, void *buffer)
{
    size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    if (H5Tis_variable_str(type)) {
        for (char **text = buffer; text < (char **)buffer + count; text++)
            hash_bytes(*text ? *text : "", *text ? strlen(*text) : 0);
        H5Treclaim(type, space, H5P_DEFAULT, buffer);
    } else {
        hash_bytes(buffer, count * H5Tget_size(type));
    }
    free(buffer);
}

/* Padding is not data. */
static hid_t without_padding(hid_t stored)
{
    hid_t type = H5Tcopy(stored);
    H5Tclose(stored);
    if (H5Tget_class(type) == H5T_COMPOUND)
        H5Tpack(type);
    return type;
}

static void print_and_close(const char *object, const char *attribute, hid_t type, hid_t space)
{
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    printf("%s:%s%s%s %zuB", file_name, object, *attribute ? "@" : "", attribute,
           H5Tget_size(type));
    for (int axis = 0; axis < rank; axis++)
        printf("x%llu", (unsigned long long)dims[axis]);
    printf(" %016" PRIx64 "\n", hash);
    hash = 0;
    H5Tclose(type);
    H5Sclose(space);
}

static herr_t digest_attribute(hid_t object, const char *name, const H5A_info_t *info, void *path)
{
    (void)info;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = without_padding(H5Aget_type(attribute)), space = H5Aget_space(attribute);
    if (!H5Tdetect_class(type, H5T_REFERENCE)) { /* addresses may differ */
        void *buffer = buffer_for(type, space);
        H5Aread(attribute, type, buffer);
        hash_and_free(type, space, buffer);
    }
    print_and_close(path, name, type, space);
    return H5Aclose(attribute);
}

/* Reads whole rows of chunks, so that each chunk is decoded once. */
static void digest_dataset(hid_t dataset, const char *name)
{
    hid_t type = without_padding(H5Dget_type(dataset)), space = H5Dget_space(dataset);
    hsize_t count[H5S_MAX_RANK] = {1}, start[H5S_MAX_RANK] = {0}, chunk[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, count, NULL);
    hsize_t bytes = (hsize_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    hsize_t rows = bytes ? count[0] : 0;
    hsize_t step = 0;
    if (rows) {
        step = 1 + SLAB_BYTES / (bytes / rows);
        if (get_chunk(dataset, chunk))
            step = chunk[0] * (step / chunk[0] < SLAB_CHUNKS ? 1 + step / chunk[0] : SLAB_CHUNKS);
    }
    for (; start[0] < rows; start[0] += count[0]) {
        count[0] = step < rows - start[0] ? step : rows - start[0];
        hid_t memory = H5Screate_simple(rank, count, NULL);
        if (rank > 0)
            H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        void *buffer = buffer_for(type, memory);
        H5Dread(dataset, type, memory, space, H5P_DEFAULT, buffer);
        hash_and_free(type, memory, buffer);
        H5Sclose(memory);
    }
    print_and_close(name, "", type, space);
}

static herr_t digest_object(hid_t file, const char *name, const H5O_info2_t *info, void *unused)
{
    (void)unused;
    hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    if (info->type == H5O_TYPE_DATASET)
        digest_dataset(object, name);
    else
        printf("%s:%s/\n", file_name, name);
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, digest_attribute, (void *)name);
    return H5Oclose(object);
}

void digest(int count, char **paths)
{
    for (int i = 0; i < count; i++) {
        file_name = basename(paths[i]);
        visit_file(paths[i], digest_object);
    }
}
