#include "defer/profile.h"

#include "base/memory.h"
#include "codec/encoder.h"
#include "defer/conversion.h"
#include "host/inspect.h"
#include "host/versions.h"

#include <string.h>

enum {
    SLAB_BYTES = 512 << 10, /* an image stays in the processor's cache */
    SIEVE_BYTES = 64 << 10,
    ELEMENT_MAX = 1 << 30,
    FILTER_VALUES = 8,
    ARRAYS = 6
};

uint64_t profiles_epoch;

/* Under a lossy filter the values depend on how often a chunk was encoded, so merging shows. */
static bool lossless(H5Z_filter_t filter)
{
    enum {
        BZIP2 = 307,
        LZF = 32000,
        BLOSC = 32001,
        SNAPPY = 32003,
        LZ4 = 32004,
        BITSHUFFLE = 32008,
        ZSTD = 32015
    };
    static const H5Z_filter_t known[] = {H5Z_FILTER_DEFLATE,
                                         H5Z_FILTER_SHUFFLE,
                                         H5Z_FILTER_FLETCHER32,
                                         H5Z_FILTER_SZIP,
                                         BZIP2,
                                         LZF,
                                         BLOSC,
                                         SNAPPY,
                                         LZ4,
                                         BITSHUFFLE,
                                         ZSTD};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (filter == known[i])
            return true;
    return false;
}

/* szip stores only a type's precision. */
static bool uses_every_bit(hid_t type)
{
    return h5.H5Tget_precision(type) == 8 * h5.H5Tget_size(type);
}

static bool can_encode(H5Z_filter_t filter)
{
    unsigned abilities = 0;
    return h5.H5Zfilter_avail(filter) > 0 && h5.H5Zget_filter_info(filter, &abilities) >= 0 &&
           abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED;
}

static bool learn_filters(struct profile *profile, hid_t dcpl)
{
    int filters = h5.H5Pget_nfilters(dcpl);
    bool ours = true;
    for (int i = 0; i < filters; i++) {
        unsigned flags, values[FILTER_VALUES];
        size_t count = FILTER_VALUES;
        H5Z_filter_t filter =
            h5.H5Pget_filter2(dcpl, (unsigned)i, &flags, &count, values, 0, NULL, NULL);
        if (!lossless(filter) || !can_encode(filter) ||
            (filter == H5Z_FILTER_SZIP && !uses_every_bit(profile->type)))
            return false;
        profile->filter_may_go |= filter >= H5Z_FILTER_RESERVED && !unregistering_flushes();
        ours &= count <= FILTER_VALUES &&
                pipeline_add(&profile->pipeline, filter, flags, count, values);
    }
    unsigned options = 0;
    if (h5.H5Pget_chunk_opts(dcpl, &options) < 0)
        return false;
    profile->raw_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    profile->direct &= ours;
    /* If another filter gives up on a chunk that was a raw edge, native forgets that it did. */
    return filters >= 0 && (ours || !profile->raw_edges);
}

static bool learn_fill(struct profile *profile, hid_t dcpl, bool created)
{
    H5D_fill_value_t defined;
    H5D_fill_time_t time;
    H5D_alloc_time_t allocation;
    if (h5.H5Pfill_value_defined(dcpl, &defined) < 0 || h5.H5Pget_fill_time(dcpl, &time) < 0 ||
        h5.H5Pget_alloc_time(dcpl, &allocation) < 0)
        return false;
    if (profile->chunked && allocation != H5D_ALLOC_TIME_EARLY && !created)
        profile->allocation = ALLOCATION_UNKNOWN;
    profile->growth_keeps_order =
        profile->raw_edges || (profile->chunked && allocation == H5D_ALLOC_TIME_LATE);
    profile->predictable = defined != H5D_FILL_VALUE_UNDEFINED && time != H5D_FILL_TIME_NEVER;
    /* Filtered chunks that are allocated in advance get the fill value regardless, and others not.
     */
    if (profile->filtered && time == H5D_FILL_TIME_NEVER && defined == H5D_FILL_VALUE_USER_DEFINED)
        return allocation == H5D_ALLOC_TIME_INCR;
    if (!profile->predictable || defined != H5D_FILL_VALUE_USER_DEFINED)
        return true;
    profile->fill = memory_zalloc(profile->element);
    return profile->fill && h5.H5Pget_fill_value(dcpl, profile->type, profile->fill) >= 0;
}

/* Tiles are chunks, or else slabs of a contiguous dataset or of a chunk that is too large. Shared
 * compressed datasets get slabs, since a collective write wants its data in the dataset's order. */
static void choose_tiles(struct dataset *dataset)
{
    struct profile *profile = dataset->profile;
    const struct file *file = dataset->file;
    bool by_chunk = profile->chunked && !(file->many_ranks && profile->filtered);
    uint64_t elements = min_u64(SLAB_BYTES, file->budget / 16) / profile->element;
    if (by_chunk && (profile->filtered ||
                     volume(profile->rank, profile->chunk) * profile->element <= file->budget / 16))
        elements = UINT64_MAX;
    uint64_t whole[MAX_RANK];
    copy_coordinates(profile->rank, whole, profile->dims);
    whole[0] = profile->max_dims[0];
    slab_of(profile->rank, by_chunk ? profile->chunk : whole, elements, profile->tile);
    profile->tile_bytes = volume(profile->rank, profile->tile) * profile->element;

    profile->direct &= elements == UINT64_MAX && profile->tile_bytes <= INT32_MAX;
    if (profile_encodes(profile))
        profile->direct =
            encoder_min_memory(&profile->pipeline, profile->tile_bytes) <= file->budget / 2;
}

bool profile_extent_fits(const struct profile *profile, const uint64_t *dims)
{
    uint64_t bytes = 2 * profile->element;
    for (unsigned d = 0; d < profile->rank; d++)
        if (__builtin_mul_overflow(bytes, max_u64(dims[d], 1), &bytes))
            return false;
    return true;
}

static bool learn_storage(struct dataset *dataset, hid_t dcpl)
{
    struct profile *profile = dataset->profile;
    const struct handle *handle = dataset_handle(dataset);
    H5D_layout_t layout = h5.H5Pget_layout(dcpl);
    profile->is_virtual = layout == H5D_VIRTUAL;
    profile->chunked = layout == H5D_CHUNKED;
    profile->direct =
        profile->chunked && lower_of(handle)->takes_chunks && !dataset->file->many_ranks;
    profile->obstacle = FORWARD_LAYOUT;
    if (profile->rank == 0)
        return false;
    profile->filtered = profile->chunked && h5.H5Pget_nfilters(dcpl) != 0;
    if (profile->chunked ? h5.H5Pget_chunk(dcpl, (int)profile->rank, profile->chunk) < 0
                         : layout != H5D_CONTIGUOUS || h5.H5Pget_external_count(dcpl) != 0)
        return false;

    profile->obstacle = FORWARD_TYPE;
    hid_t type = dataset_get(handle, H5VL_DATASET_GET_TYPE);
    if (type < 0)
        return false;
    profile->element = inspect_type_size(type);
    profile->kind = profile->element <= ELEMENT_MAX ? kind_of(handle, type) : NULL;
    h5.H5Tclose(type);
    if (!profile->kind)
        return false;
    profile->type = profile->kind->type;

    profile->obstacle = FORWARD_LAYOUT;
    return (!profile->filtered || learn_filters(profile, dcpl)) &&
           learn_fill(profile, dcpl, dataset->created) &&
           profile_extent_fits(profile, profile->dims);
}

static void learn_history(struct dataset *dataset)
{
    struct profile *profile = dataset->profile;
    bool fresh = dataset->created && !dataset->written && dataset->epoch == profiles_epoch;
    if (!fresh && !profile->predictable && lower_of(dataset_handle(dataset))->native &&
        !dataset->file->many_ranks) {
        /* Such a dataset cannot be read before it has storage. */
        fresh = !profile->chunked && dataset_status(dataset) == H5D_SPACE_STATUS_NOT_ALLOCATED;
    }
    profile->regular_chunks = fresh;
    /* The last row of chunks may hold anything past the extent. */
    if (!fresh)
        profile_note_rows(profile, 0,
                          profile->chunked ? (profile->dims[0] + profile->chunk[0] - 1) /
                                                 profile->chunk[0] * profile->chunk[0]
                                           : profile->dims[0]);
    if (dataset->file->many_ranks)
        profile_distrust(dataset);
}

static void learn(struct dataset *dataset, hid_t dcpl)
{
    /* Asking a virtual dataset for its extent would look at its sources. */
    uint64_t dims[MAX_RANK], max_dims[MAX_RANK];
    int found = h5.H5Pget_layout(dcpl) == H5D_VIRTUAL ? 0 : dataset_extent(dataset, dims, max_dims);
    size_t rank = (size_t)found;
    struct profile *profile =
        found < 0 ? NULL : memory_zalloc(sizeof *profile + ARRAYS * rank * sizeof(uint64_t));
    if (!(dataset->profile = profile))
        return;

    profile->rank = (unsigned)rank;
    profile->dims = profile->storage;
    profile->max_dims = profile->dims + rank;
    profile->chunk = profile->max_dims + rank;
    profile->tile = profile->chunk + rank;
    copy_coordinates(profile->rank, profile->dims, dims);
    copy_coordinates(profile->rank, profile->max_dims, max_dims);
    profile->bufferable = learn_storage(dataset, dcpl);
    profile->dcpl =
        profile->filtered && dataset->file->shared && dataset->file->mpi == MPI_MODE_RELAXED
            ? h5.H5Pcopy(dcpl)
            : H5I_INVALID_HID;
    if (profile->bufferable) {
        choose_tiles(dataset);
        learn_history(dataset);
        dataset->log = (struct log){profile->rank, profile->element, profile->tile,
                                    profile->tile + rank, profile->tile + 2 * rank};
    }
    dataset->epoch = profiles_epoch;
}

struct profile *profile_of(struct dataset *dataset)
{
    if (dataset->profile && (dataset->epoch == profiles_epoch || !dataset->profile->bufferable ||
                             dataset->journal_slot))
        return dataset->profile;

    struct quiet quiet = quiet_begin();
    if (dataset->profile) {
        uint64_t dims[MAX_RANK] = {0};
        profile_distrust(dataset);
        if (dataset_extent(dataset, dims, NULL) == (int)dataset->profile->rank)
            profile_resized(dataset, dims);
        else
            dataset->profile->bufferable = false;
        dataset->epoch = profiles_epoch;
    } else if (dataset->default_creation && lower_of(dataset_handle(dataset))->native) {
        learn(dataset, *h5.default_dcpl);
    } else {
        hid_t dcpl = dataset_get(dataset_handle(dataset), H5VL_DATASET_GET_DCPL);
        if (dcpl >= 0) {
            learn(dataset, dcpl);
            h5.H5Pclose(dcpl);
        }
    }
    quiet_end(quiet);
    return dataset->profile;
}

void profile_free(struct dataset *dataset)
{
    struct profile *profile = dataset->profile;
    if (!profile)
        return;
    kind_release(profile->kind);
    if (profile->dcpl >= 0)
        h5.H5Pclose(profile->dcpl);
    memory_free(profile->fill);
    memory_free(profile);
    dataset->profile = NULL;
}

uint64_t profile_runs(const struct profile *profile, const uint64_t *count, const uint64_t *step)
{
    const uint64_t *storage = profile_storage(profile);
    uint64_t run[MAX_RANK];
    for (unsigned d = 0; d < profile->rank; d++)
        run[d] = step && step[d] > 1 ? 1 : min_u64(count[d], storage[d]);
    return (volume(profile->rank, count) - 1) / run_length(profile->rank, storage, run) + 1;
}

size_t profile_cache_bytes(struct dataset *dataset)
{
    struct profile *profile = dataset->profile;
    if (!profile->chunked)
        return SIEVE_BYTES;
    if (!profile->cache_bytes) {
        struct quiet quiet = quiet_begin();
        hid_t dapl = dataset_get(dataset_handle(dataset), H5VL_DATASET_GET_DAPL);
        h5.H5Pget_chunk_cache(dapl, NULL, &profile->cache_bytes, NULL);
        h5.H5Pclose(dapl);
        quiet_end(quiet);
        profile->cache_bytes = max_u64(profile->cache_bytes, 1);
    }
    return profile->cache_bytes;
}

bool profile_shrinks(const struct profile *profile, const uint64_t *dims)
{
    for (unsigned d = 0; d < profile->rank; d++)
        if (dims[d] < profile->dims[d])
            return true;
    return false;
}

void profile_resized(struct dataset *dataset, const uint64_t *dims)
{
    struct profile *profile = dataset->profile;
    if (!profile || !profile->bufferable)
        return;
    profile->regular_chunks &= !profile_shrinks(profile, dims);
    if (profile->allocation == ALLOCATED && !same_coordinates(profile->rank, dims, profile->dims))
        profile->allocation = NOT_ALLOCATED;
    copy_coordinates(profile->rank, profile->dims, dims);
    profile->bufferable = profile_extent_fits(profile, dims);
    if (dataset->file->many_ranks)
        choose_tiles(dataset);
}

void profile_note_rows(struct profile *profile, uint64_t from, uint64_t to)
{
    profile->written_from = profile->written_to ? min_u64(profile->written_from, from) : from;
    profile->written_to = max_u64(profile->written_to, to);
}

void profile_distrust(struct dataset *dataset)
{
    dataset->created = false;
    if (dataset->profile) {
        profile_note_rows(dataset->profile, 0, UINT64_MAX);
        dataset->profile->regular_chunks = false;
    }
}
