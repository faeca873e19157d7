/* The encoder against HDF5's own pipeline. */
#include "arrays.h"
#include "codec/filters.h"
#include "samples.h"
#include "support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(native, .fini = encoder_shutdown, .timeout = 120);

/* Without deflate the bytes must be HDF5's. With it, HDF5 must read them back. */
static void check(const char *filters, size_t element_size, size_t count, unsigned char *elements)
{
    size_t bytes = element_size * count;
    hid_t dataset = dataset_create(filters, element_size, count);
    struct pipeline pipeline = dataset_pipeline(dataset);
    struct chunk ours = chunk_from_encoder(&pipeline, elements, bytes);

    hsize_t origin = 0;
    unsigned char *read = calloc(1, bytes);
    cr_assert_geq(
        H5Dwrite_chunk(dataset, H5P_DEFAULT, ours.filter_mask, &origin, ours.size, ours.data), 0);
    dataset_transfer(dataset, read, false);
    cr_assert(memcmp(read, elements, bytes) == 0, "%s, %zu x %zu", filters, count, element_size);

    struct chunk theirs = chunk_from_hdf5(dataset, elements);
    cr_assert_eq(ours.filter_mask, theirs.filter_mask, "%s, %zu bytes", filters, bytes);
    if (!filters_efforts(&pipeline, 1))
        cr_assert(ours.size == theirs.size && memcmp(ours.data, theirs.data, ours.size) == 0,
                  "%s, %zu x %zu", filters, count, element_size);
    free(theirs.data);
    free(ours.data);
    free(read);
    H5Dclose(dataset);
}

static void check_sample(const char *filters, size_t element_size, size_t count, enum sample kind)
{
    unsigned char *elements = sample_make(kind, element_size * count, (unsigned)count);
    check(filters, element_size, count, elements);
    free(elements);
}

Test(native, shuffle_matches_for_every_width_and_tail)
{
    static const size_t widths[] = {1, 2, 3, 4, 7, 8, 12, 16, 100};
    static const size_t counts[] = {1, 2, 63, 64, 65, 129, 1000};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            check_sample("s", widths[w], counts[c], SAMPLE_NOISE);
            check_sample("fs", widths[w], counts[c], SAMPLE_NOISE);
        }
}

Test(native, checksum_matches_at_block_edges_and_extreme_sums)
{
    static const size_t sizes[] = {1, 2, 3, 719, 720, 721, 722, 1441, 200001};
    static unsigned char constant[200001];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_sample("f", 1, sizes[i], SAMPLE_NOISE);
        check("f", 1, sizes[i], memset(constant, 0, sizes[i]));
        check("f", 1, sizes[i], memset(constant, 0xff, sizes[i]));
    }
}

/* HDF5 gives its element size to the first shuffle only, so a second one is never ours to run. */
Test(native, every_order_of_up_to_four_filters_reads_back)
{
    for (unsigned code = 0; code < 5 * 5 * 5 * 5; code++) {
        char filters[5] = "";
        size_t length = 0;
        for (unsigned rest = code; rest; rest /= 5)
            filters[length++] = "\0sf06"[rest % 5];
        if (length > 0 && strlen(filters) == length &&
            strchr(filters, 's') == strrchr(filters, 's'))
            check_sample(filters, 8, 300 + code, SAMPLE_FIELD_F64);
    }
}

Test(native, incompressible_chunks_keep_their_filters_at_every_level)
{
    static const size_t sizes[] = {1, 5, 300, 5001, 65535, 65536, 140000};
    for (char filters[] = "0f"; filters[0] <= '9'; filters[0]++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_sample(filters, 1, sizes[i], SAMPLE_NOISE);
}

Test(native, the_longest_pipeline_has_room_to_grow)
{
    check_sample("s0f1f2f3f4f5f6f7f8f9f0f0f0f0f0ff", 4, 3000, SAMPLE_NOISE);
}

Test(native, level_zero_stores)
{
    static const unsigned char zeros[10000];
    struct pipeline pipeline = {0};
    cr_assert(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 1, &(unsigned){0}));
    struct chunk chunk = chunk_from_encoder(&pipeline, zeros, sizeof zeros);
    cr_assert_gt(chunk.size, sizeof zeros);
    free(chunk.data);
}

Test(native, filters_that_hdf5_would_run_differently_are_refused)
{
    struct pipeline pipeline = {0};
    const unsigned zero = 0, ten = 10, pair[] = {4, 4};
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_SZIP, 0, 2, pair));
    cr_assert_not(pipeline_add(&pipeline, 32000, 0, 0, NULL));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 1, &ten));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 0, NULL));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 2, pair));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, H5Z_FLAG_REVERSE, 1, pair));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_SHUFFLE, H5Z_FLAG_OPTIONAL, 0, NULL));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_SHUFFLE, 0, 1, &zero));
    cr_assert_eq(pipeline.count, 0);

    for (int i = 0; i < H5Z_MAX_NFILTERS; i++)
        cr_assert(pipeline_add(&pipeline, H5Z_FILTER_FLETCHER32, 0, 0, NULL));
    cr_assert_not(pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 1, pair));
    cr_assert_not(filters_efforts(&pipeline, 1));
}
