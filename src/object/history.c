#include "object/history.h"

enum {
    SIEVE_BYTES = 64 << 10
};

static void start_history(struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    const struct handle *handle = dataset_handle(dataset);
    struct history *history = &dataset->history;
    if (dataset->file->restrictions & OTHER_WRITERS) {
        history_note_rows(history, 0, UINT64_MAX);
        return;
    }
    bool fresh =
        dataset->creation != NOT_CREATED && !history->written && history->epoch == history_epoch;
    /* Such a dataset cannot be read before it has storage. */
    if (!fresh && !layout->predictable && !layout->chunked && lower_of(handle)->native)
        fresh = handle_space_status(handle) == H5D_SPACE_STATUS_NOT_ALLOCATED;
    history->regular_chunks = fresh;
    /* The last row of chunks may hold anything past the extent. */
    if (!fresh)
        history_note_rows(history, 0,
                          grid_round_up(dataset->dims[0], layout->chunked ? layout->chunk[0] : 1));
}

static void learn(struct dataset *dataset)
{
    struct layout *layout = dataset->layout =
        layout_learn(dataset_handle(dataset), dataset->creation == CREATED_BY_DEFAULT_LIST);
    if (!layout)
        return;
    uint64_t *dims = dataset->dims = layout->storage;
    dataset->log = (struct log){layout->rank, layout->element, layout->tile, dims + layout->rank,
                                dims + 2 * layout->rank};
    if (layout->bufferable)
        start_history(dataset);
}

static void ask_again(struct dataset *dataset)
{
    uint64_t dims[MAX_RANK] = {0};
    history_distrust(dataset);
    if (dataset_grown(dataset))
        return;
    if (handle_extent(dataset_handle(dataset), dims, NULL) == (int)dataset->layout->rank)
        history_resized(dataset, dims);
    else
        dataset->layout->bufferable = false;
}

const struct layout *history_catch_up(struct dataset *dataset)
{
    if (dataset->layout &&
        (!dataset->layout->bufferable || dataset->pinned || dataset->state >= DRAINING))
        return dataset->layout;
    QUIETLY((dataset->layout ? ask_again : learn)(dataset));
    if (dataset->layout)
        dataset->history.epoch = history_epoch;
    return dataset->layout;
}

hid_t history_space(const struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    return dataset && (dataset_grown(dataset) || dataset->state == DRAINING)
               ? h5.H5Screate_simple((int)dataset->layout->rank, dataset->dims,
                                     dataset->layout->max_dims)
               : handle_dataset_get(handle, H5VL_DATASET_GET_SPACE);
}

size_t history_cache_bytes(struct dataset *dataset)
{
    size_t *bytes = &dataset->history.cache_bytes;
    if (!dataset->layout->chunked)
        return SIEVE_BYTES;
    if (!*bytes) {
        struct quiet quiet = quiet_begin();
        hid_t dapl = handle_dataset_get(dataset_handle(dataset), H5VL_DATASET_GET_DAPL);
        h5.H5Pget_chunk_cache(dapl, NULL, bytes, NULL);
        h5.H5Pclose(dapl);
        quiet_end(quiet);
        *bytes = max_u64(*bytes, 1);
    }
    return *bytes;
}

void history_resized(struct dataset *dataset, const uint64_t *dims)
{
    struct layout *layout = dataset->layout;
    if (!layout || !layout->bufferable)
        return;
    dataset->history.regular_chunks &= !dataset_shrinks(dataset, dims);
    copy_coordinates(layout->rank, dataset->dims, dims);
    layout->bufferable = layout_extent_fits(layout, dims);
    if (dataset->file->restrictions & NO_ALLOCATING)
        layout_choose_tiles(layout, dataset->file, dims);
}

void history_note_rows(struct history *history, uint64_t from, uint64_t to)
{
    history->written_from = history->written_to ? min_u64(history->written_from, from) : from;
    history->written_to = max_u64(history->written_to, to);
}

void history_distrust(struct dataset *dataset)
{
    dataset->creation = NOT_CREATED;
    dataset->history.regular_chunks = false;
    if (dataset->layout)
        history_note_rows(&dataset->history, 0, UINT64_MAX);
}
