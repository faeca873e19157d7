#include "support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static void add_filter(hid_t dcpl, char letter, unsigned flags)
{
    unsigned level = (unsigned)(letter - '0');
    if (letter == 's')
        cr_assert_geq(H5Pset_filter(dcpl, H5Z_FILTER_SHUFFLE, flags, 0, NULL), 0);
    else if (letter == 'f')
        cr_assert_geq(H5Pset_filter(dcpl, H5Z_FILTER_FLETCHER32, flags, 0, NULL), 0);
    else
        cr_assert_geq(H5Pset_filter(dcpl, H5Z_FILTER_DEFLATE, flags, 1, &level), 0);
}

hid_t dataset_create(const char *filters, size_t element_size, size_t count)
{
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fapl_core(fapl, 4096, false);
    H5Pset_cache(fapl, 0, 0, 0, 0);
    hid_t file = H5Fcreate("in-memory.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    hsize_t extent = count;
    H5Pset_chunk(dcpl, 1, &extent);
    for (size_t i = 0; filters[i]; i++)
        add_filter(dcpl, filters[i], (count + i) % 2 ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY);
    hid_t type = H5Tcreate(H5T_OPAQUE, element_size), space = H5Screate_simple(1, &extent, NULL);
    hid_t dataset = H5Dcreate2(file, "d", type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    cr_assert_geq(dataset, 0);
    H5Sclose(space);
    H5Tclose(type);
    H5Pclose(dcpl);
    H5Pclose(fapl);
    H5Fclose(file);
    return dataset;
}

void dataset_transfer(hid_t dataset, void *elements, bool write)
{
    hid_t type = H5Dget_type(dataset);
    cr_assert_geq(write ? H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements)
                        : H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements),
                  0);
    H5Tclose(type);
}

struct pipeline dataset_pipeline(hid_t dataset)
{
    struct pipeline pipeline = {0};
    hid_t dcpl = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_nfilters(dcpl); i++) {
        unsigned flags, values[4];
        size_t n_values = 4;
        H5Z_filter_t id =
            H5Pget_filter2(dcpl, (unsigned)i, &flags, &n_values, values, 0, NULL, NULL);
        cr_assert(pipeline_add(&pipeline, id, flags, n_values, values));
    }
    H5Pclose(dcpl);
    return pipeline;
}

struct chunk chunk_from_hdf5(hid_t dataset, void *elements)
{
    dataset_transfer(dataset, elements, true);
    hsize_t origin = 0, size;
    cr_assert_geq(H5Dget_chunk_storage_size(dataset, &origin, &size), 0);
    struct chunk chunk = {.data = malloc(size), .size = size};
#if H5_VERS_MAJOR >= 2
    herr_t status =
        H5Dread_chunk2(dataset, H5P_DEFAULT, &origin, &chunk.filter_mask, chunk.data, &chunk.size);
#else
    herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, &origin, &chunk.filter_mask, chunk.data);
#endif
    cr_assert_geq(status, 0);
    return chunk;
}

struct chunk chunk_from_encoder(const struct pipeline *pipeline, const void *elements, size_t bytes)
{
    struct encoder *encoder = encoder_open(pipeline, bytes, 1, 0);
    struct encoded out;
    encoder_submit(encoder, memcpy(encoder_next_image(encoder), elements, bytes), 0);
    cr_assert(encoder_collect(encoder, &out));
    struct chunk chunk = {memcpy(malloc(out.size), out.data, out.size), out.size, 0};

    encoder_next_image(encoder);
    encoder_submit(encoder, elements, 0);
    cr_assert(encoder_collect(encoder, &out));
    cr_assert(out.size == chunk.size && memcmp(out.data, chunk.data, out.size) == 0,
              "caller memory encodes differently from a slot's image");
    encoder_close(encoder);
    return chunk;
}
