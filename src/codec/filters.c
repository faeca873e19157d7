#include "codec/filters.h"

#include <libdeflate.h>
#include <stdint.h>
#include <string.h>

enum {
    CHECKSUM_BYTES = 4,
    SHUFFLE_TILE = 64,
    SMALL_CHUNK_BYTES = 16 * 1024
};

/* With a constant width, compilers turn the inner loops into vector packs on x86-64 and aarch64.
 * The local tile tells them that the planes do not overlap. Returns the elements done. */
static inline __attribute__((always_inline)) size_t
shuffle_tiles(unsigned char *out, const unsigned char *in, size_t count, size_t width)
{
    size_t done = 0;
    for (; done + SHUFFLE_TILE <= count; done += SHUFFLE_TILE) {
        unsigned char tile[8][SHUFFLE_TILE];
        const unsigned char *elements = in + done * width;
        for (size_t i = 0; i < SHUFFLE_TILE; i++)
#pragma GCC unroll 8
            for (size_t plane = 0; plane < width; plane++)
                tile[plane][i] = elements[i * width + plane];
        for (size_t plane = 0; plane < width; plane++)
            memcpy(out + plane * count + done, tile[plane], SHUFFLE_TILE);
    }
    return done;
}

static void shuffle(unsigned char *out, struct bytes in, size_t width)
{
    size_t count = in.size / width;
    size_t done = width == 2   ? shuffle_tiles(out, in.data, count, 2)
                  : width == 4 ? shuffle_tiles(out, in.data, count, 4)
                  : width == 8 ? shuffle_tiles(out, in.data, count, 8)
                               : 0;
    for (; done < count; done += SHUFFLE_TILE) {
        size_t end = done + SHUFFLE_TILE < count ? done + SHUFFLE_TILE : count;
        for (size_t plane = 0; plane < width; plane++)
            for (size_t i = done; i < end; i++)
                out[plane * count + i] = in.data[i * width + plane];
    }
    memcpy(out + count * width, in.data + count * width, in.size % width);
}

static uint32_t fold(uint32_t sum)
{
    return (sum & 0xffff) + (sum >> 16);
}

/* HDF5's variant: big-endian words, sums that start at zero, an odd byte padded. */
static uint32_t fletcher32(const unsigned char *data, size_t size)
{
    enum {
        WORDS_BEFORE_OVERFLOW = 360
    };
    uint32_t low = 0, high = 0;
    for (size_t left = size / 2; left > 0;) {
        size_t words = left < WORDS_BEFORE_OVERFLOW ? left : WORDS_BEFORE_OVERFLOW;
        /* Weights in place of a running sum let the loop vectorise. */
        uint16_t weight = (uint16_t)words;
        high += weight * low;
        for (size_t i = 0; i < words; i++, weight--) {
            uint16_t word = (uint16_t)(data[2 * i] << 8 | data[2 * i + 1]);
            low += word;
            high += (uint32_t)word * weight;
        }
        low = fold(low);
        high = fold(high);
        data += 2 * words;
        left -= words;
    }
    if (size % 2) {
        low += (uint32_t)data[0] << 8;
        high = fold(high + low);
        low = fold(low);
    }
    return fold(high) << 16 | fold(low);
}

static void append_checksum(unsigned char *data, size_t size)
{
    uint32_t checksum = fletcher32(data, size);
    for (size_t i = 0; i < CHECKSUM_BYTES; i++)
        data[size + i] = (unsigned char)(checksum >> 8 * i);
}

/* The fastest libdeflate level that matches zlib's size: test/codec/size.c holds the evidence.
 * Levels above 9 are slower than zlib, and level 1 misses three-byte matches. */
static unsigned effort_for(unsigned zlib_level, size_t chunk_bytes)
{
    static const unsigned efforts[] = {0, 2, 3, 3, 4, 6, 7, 7, 9, 9};
    static const unsigned efforts_when_small[] = {0, 2, 3, 4, 6, 6, 7, 7, 9, 9};
    return (chunk_bytes < SMALL_CHUNK_BYTES ? efforts_when_small : efforts)[zlib_level];
}

size_t filters_bound(const struct pipeline *pipeline, size_t chunk_bytes)
{
    size_t bound = chunk_bytes;
    for (unsigned i = 0; i < pipeline->count; i++) {
        if (pipeline->filters[i].id == FILTER_DEFLATE)
            bound = libdeflate_zlib_compress_bound(NULL, bound);
        else if (pipeline->filters[i].id == FILTER_FLETCHER32)
            bound += CHECKSUM_BYTES;
    }
    return bound;
}

effort_set filters_efforts(const struct pipeline *pipeline, size_t chunk_bytes)
{
    effort_set efforts = 0;
    for (unsigned i = 0; i < pipeline->count; i++)
        if (pipeline->filters[i].id == FILTER_DEFLATE)
            efforts |= 1U << effort_for(pipeline->filters[i].value, chunk_bytes);
    return efforts;
}

struct bytes filters_run(const struct pipeline *pipeline, const struct compressors *compressors,
                         struct bytes chunk, unsigned char *const buffers[2])
{
    struct bytes in = chunk;
    for (unsigned i = 0; i < pipeline->count; i++) {
        struct filter filter = pipeline->filters[i];
        unsigned char *out = buffers[in.data == buffers[0]];
        switch (filter.id) {
        case FILTER_SHUFFLE:
            if (filter.value == 1)
                continue;
            shuffle(out, in, filter.value);
            break;
        case FILTER_DEFLATE:
            /* HDF5 too keeps a result that is larger than its input. */
            in.size = libdeflate_zlib_compress(
                compressors->by_effort[effort_for(filter.value, chunk.size)], in.data, in.size, out,
                libdeflate_zlib_compress_bound(NULL, in.size));
            break;
        case FILTER_FLETCHER32:
            if (in.data == buffers[0] || in.data == buffers[1])
                out = buffers[in.data == buffers[1]];
            else
                memcpy(out, in.data, in.size);
            append_checksum(out, in.size);
            in.size += CHECKSUM_BYTES;
            break;
        }
        in.data = out;
    }
    return in;
}
