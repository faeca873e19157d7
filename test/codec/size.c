/* Stored sizes against zlib's, as HDF5 calls it. */
#include "samples.h"
#include "support.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(size, .fini = encoder_shutdown, .timeout = 240);

/* The aim is 3%. In these cases only libdeflate's levels above 9 reach it, and they are up to
 * eight times slower than zlib. */
static double allowed_excess(enum sample kind, bool shuffled, int level, size_t chunk_bytes)
{
    if (kind == SAMPLE_ROUNDED_F32 && shuffled && level >= 5 && chunk_bytes <= 8192)
        return 0.06;
    if (kind == SAMPLE_ROUNDED_F32 && !shuffled && level >= 8)
        return 0.06;
    if (kind == SAMPLE_SPARSE_I32 && level >= 7)
        return level == 9 ? 0.07 : 0.04;
    return 0.03;
}

static void check(enum sample kind, bool shuffled, int level, size_t chunk_bytes)
{
    size_t width = sample_element_size(kind), ours = 0, theirs = 0;
    size_t total = chunk_bytes > 65536 ? chunk_bytes : 65536;
    const char filters[] = {'s', (char)('0' + level), 0};
    hid_t dataset = dataset_create(filters + !shuffled, width, chunk_bytes / width);
    struct pipeline pipeline = dataset_pipeline(dataset);
    unsigned char *data = sample_make(kind, total, 1);
    for (size_t at = 0; at < total; at += chunk_bytes) {
        struct chunk our = chunk_from_encoder(&pipeline, data + at, chunk_bytes);
        struct chunk their = chunk_from_hdf5(dataset, data + at);
        ours += our.size;
        theirs += their.size;
        free(our.data);
        free(their.data);
    }
    double excess = (double)ours / (double)theirs - 1;
    cr_expect_leq(excess, allowed_excess(kind, shuffled, level, chunk_bytes),
                  "sample %d, filters %s, %zu-byte chunks: %.1f%% larger", kind,
                  filters + !shuffled, chunk_bytes, 100 * excess);
    free(data);
    H5Dclose(dataset);
}

static void check_all(size_t chunk_bytes)
{
    for (enum sample kind = 0; kind < SAMPLE_COUNT; kind++)
        for (int level = 0; level <= 9; level++) {
            check(kind, false, level, chunk_bytes);
            if (sample_element_size(kind) > 1)
                check(kind, true, level, chunk_bytes);
        }
}

Test(size, small_chunks_are_close_to_zlib)
{
    check_all(1024);
    check_all(4096);
}

Test(size, large_chunks_are_close_to_zlib)
{
    check_all(131072);
}
