#include "object/layout.h"

#include "base/memory.h"
#include "codec/encoder.h"
#include "host/inspect.h"
#include "host/versions.h"

enum {
    SLAB_BYTES = 512 << 10, /* an image stays in the processor's cache */
    ELEMENT_MAX = 1 << 30,
    FILTER_VALUES = 8,
    ARRAYS = 6
};

/* Under a lossy filter the values depend on how often a chunk was encoded, so merging shows. */
static bool lossless(H5Z_filter_t filter)
{
    return filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE ||
           filter == H5Z_FILTER_FLETCHER32 || filter == H5Z_FILTER_SZIP ||
           filter == 307 /* bzip2 */ || filter == 32000 /* LZF */ || filter == 32001 /* Blosc */ ||
           filter == 32003 /* Snappy */ || filter == 32004 /* LZ4 */ ||
           filter == 32008 /* Bitshuffle */ || filter == 32015 /* Zstandard */;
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

static bool learn_filters(struct layout *layout, hid_t dcpl)
{
    int filters = h5.H5Pget_nfilters(dcpl);
    bool ours = true;
    for (int i = 0; i < filters; i++) {
        unsigned flags, values[FILTER_VALUES];
        size_t count = FILTER_VALUES;
        H5Z_filter_t filter =
            h5.H5Pget_filter2(dcpl, (unsigned)i, &flags, &count, values, 0, NULL, NULL);
        if (!lossless(filter) || !can_encode(filter) ||
            (filter == H5Z_FILTER_SZIP && !uses_every_bit(layout->type)))
            return false;
        layout->filter_may_go |= filter >= H5Z_FILTER_RESERVED && !unregistering_flushes();
        ours &=
            count <= FILTER_VALUES && pipeline_add(&layout->pipeline, filter, flags, count, values);
    }
    unsigned options = 0;
    if (h5.H5Pget_chunk_opts(dcpl, &options) < 0)
        return false;
    layout->raw_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    layout->direct &= ours;
    /* If another filter gives up on a chunk that was a raw edge, native forgets that it did. */
    return filters >= 0 && (ours || !layout->raw_edges);
}

static bool learn_fill(struct layout *layout, hid_t dcpl)
{
    H5D_fill_value_t defined;
    H5D_fill_time_t time;
    H5D_alloc_time_t allocation;
    if (h5.H5Pfill_value_defined(dcpl, &defined) < 0 || h5.H5Pget_fill_time(dcpl, &time) < 0 ||
        h5.H5Pget_alloc_time(dcpl, &allocation) < 0)
        return false;
    layout->allocates_early = allocation == H5D_ALLOC_TIME_EARLY;
    layout->growth_keeps_order =
        layout->raw_edges || (layout->chunked && allocation == H5D_ALLOC_TIME_LATE);
    layout->predictable = defined != H5D_FILL_VALUE_UNDEFINED && time != H5D_FILL_TIME_NEVER;
    /* Only filtered chunks that are allocated in advance get the fill value regardless. */
    if (layout->filtered && time == H5D_FILL_TIME_NEVER && defined == H5D_FILL_VALUE_USER_DEFINED)
        return allocation == H5D_ALLOC_TIME_INCR;
    if (!layout->predictable || defined != H5D_FILL_VALUE_USER_DEFINED)
        return true;
    layout->fill = memory_zalloc(layout->element);
    return layout->fill && h5.H5Pget_fill_value(dcpl, layout->type, layout->fill) >= 0;
}

/* Tiles are chunks, or else slabs of a contiguous dataset or of a chunk that is too large. Filtered
 * chunks that only a collective write can store get slabs, since that wants the dataset's order. */
void layout_choose_tiles(struct layout *layout, const struct file *file, const uint64_t *dims)
{
    bool by_chunk = layout->chunked && !(file->restrictions & NO_ALLOCATING && layout->filtered);
    uint64_t elements = min_u64(SLAB_BYTES, file->budget / 16) / layout->element;
    if (by_chunk && (layout->filtered ||
                     volume(layout->rank, layout->chunk) * layout->element <= file->budget / 16))
        elements = UINT64_MAX;
    uint64_t whole[MAX_RANK];
    copy_coordinates(layout->rank, whole, dims);
    whole[0] = layout->max_dims[0];
    slab_of(layout->rank, by_chunk ? layout->chunk : whole, elements, layout->tile);
    layout->tile_bytes = volume(layout->rank, layout->tile) * layout->element;

    layout->direct &= elements == UINT64_MAX && layout->tile_bytes <= INT32_MAX;
    if (layout_encodes(layout))
        layout->direct =
            encoder_min_memory(&layout->pipeline, layout->tile_bytes) <= file->budget / 2;
}

bool layout_extent_fits(const struct layout *layout, const uint64_t *dims)
{
    uint64_t bytes = 2 * layout->element;
    for (unsigned d = 0; d < layout->rank; d++)
        if (__builtin_mul_overflow(bytes, max_u64(dims[d], 1), &bytes))
            return false;
    return true;
}

static bool learn_storage(struct layout *layout, const struct handle *handle, hid_t dcpl)
{
    H5D_layout_t storage = h5.H5Pget_layout(dcpl);
    layout->is_virtual = storage == H5D_VIRTUAL;
    layout->chunked = storage == H5D_CHUNKED;
    layout->direct = layout->chunked && lower_of(handle)->takes_chunks &&
                     !(handle->file->restrictions & NO_ALLOCATING);
    layout->obstacle = FORWARD_LAYOUT;
    if (layout->rank == 0)
        return false;
    layout->filtered = layout->chunked && h5.H5Pget_nfilters(dcpl) != 0;
    if (layout->chunked ? h5.H5Pget_chunk(dcpl, (int)layout->rank, layout->chunk) < 0
                        : storage != H5D_CONTIGUOUS || h5.H5Pget_external_count(dcpl) != 0)
        return false;

    layout->obstacle = FORWARD_TYPE;
    hid_t type = handle_dataset_get(handle, H5VL_DATASET_GET_TYPE);
    if (type < 0)
        return false;
    layout->element = inspect_type_size(type);
    layout->file_type = layout->element <= ELEMENT_MAX ? file_type_of(handle, type) : NULL;
    h5.H5Tclose(type);
    if (!layout->file_type)
        return false;
    layout->type = layout->file_type->id;

    layout->obstacle = FORWARD_LAYOUT;
    return (!layout->filtered || learn_filters(layout, dcpl)) && learn_fill(layout, dcpl);
}

static struct layout *learn(const struct handle *handle, hid_t dcpl)
{
    /* Asking a virtual dataset for its extent would look at its sources. */
    uint64_t dims[MAX_RANK], max_dims[MAX_RANK];
    int found = h5.H5Pget_layout(dcpl) == H5D_VIRTUAL ? 0 : handle_extent(handle, dims, max_dims);
    size_t rank = (size_t)found;
    struct layout *layout =
        found < 0 ? NULL : memory_zalloc(sizeof *layout + ARRAYS * rank * sizeof(uint64_t));
    if (!layout)
        return NULL;
    layout->rank = (unsigned)rank;
    layout->max_dims = layout->storage + 3 * rank;
    layout->chunk = layout->max_dims + rank;
    layout->tile = layout->chunk + rank;
    copy_coordinates(layout->rank, layout->storage, dims);
    copy_coordinates(layout->rank, layout->max_dims, max_dims);
    layout->bufferable = learn_storage(layout, handle, dcpl) && layout_extent_fits(layout, dims);
    if (layout->bufferable)
        layout_choose_tiles(layout, handle->file, dims);
    return layout;
}

struct layout *layout_learn(const struct handle *handle, bool default_dcpl)
{
    if (default_dcpl && lower_of(handle)->native)
        return learn(handle, *h5.default_dcpl);
    hid_t dcpl = handle_dataset_get(handle, H5VL_DATASET_GET_DCPL);
    if (dcpl < 0)
        return NULL;
    struct layout *layout = learn(handle, dcpl);
    h5.H5Pclose(dcpl);
    return layout;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    file_type_release(layout->file_type);
    memory_free(layout->fill);
    memory_free(layout);
}
