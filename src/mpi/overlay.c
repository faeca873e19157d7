/* One rank looks at a compressed dataset alone. It cannot write the journaled data, so it makes the
 * chunks that would change in a shadow of the dataset, and lets native answer from that. */
#include "base/memory.h"
#include "buffer/drain.h"
#include "host/native.h"
#include "mpi/journal.h"
#include "mpi/replay.h"
#include "mpi/shared.h"
#include "store/shadow.h"

struct overlay {
    struct drain drain;
    struct shadow shadow;
    uint64_t replaced_bytes, new_chunks;
};

/* A collective write would leave it stale in native's cache, even if it is not stored. */
static bool evict_chunk(const struct handle *handle, const uint64_t *corner)
{
    size_t size = native_chunk_size(lower_of(handle), handle->below, corner);
    void *stored = memory_alloc(size + 1);
    bool evicted =
        stored &&
        (native_read_chunk(lower_of(handle), handle->below, corner, stored, size) >= 0 || !size);
    memory_free(stored);
    return evicted;
}

static bool evict_chunks(const struct box *box, void *context)
{
    const struct handle *handle = context;
    const struct layout *layout = handle->dataset->layout;
    uint64_t at[MAX_RANK];
    for (unsigned d = 0; d < layout->rank; d++)
        at[d] = box->start[d] + box->count[d];
    struct box range;
    for (uint64_t i = grid_range(layout->rank, box->start, at, layout->chunk, &range); i-- > 0;) {
        grid_corner(layout->rank, &range, layout->chunk, i, at);
        if (!evict_chunk(handle, at))
            return false;
    }
    return true;
}

static bool add_chunks(struct overlay *overlay, const struct log *log, const struct box *within)
{
    struct dataset *dataset = overlay->shadow.dataset;
    const struct layout *layout = dataset->layout;
    struct io io;
    void *image = memory_alloc(volume(layout->rank, layout->chunk) * layout->element);
    struct tiles tiles;
    struct tile tile;
    struct clip clip;
    bool going = io_open(&io, dataset) && image;
    tiles_open(&tiles, log);
    while (going && tiles_next(&tiles, &tile)) {
        struct piece chunk = {
            .rank = layout->rank, .start = tile.box.start, .count = tile.box.count};
        if (!piece_clip(&chunk, within, &clip))
            continue;
        uint64_t stored = native_chunk_size(lower_of(io.handle), io.handle->below, tile.box.start);
        overlay->replaced_bytes += stored;
        overlay->new_chunks += !stored;
        going = io_read_frame(&io, &tile.box, image) && evict_chunk(io.handle, tile.box.start);
        tile_paint(&tile, &tile.box, image);
        going = going && io_check(&io, shadow_store(&overlay->shadow, &tile.box, image));
    }
    memory_free(image);
    return io_close(&io) >= 0 && going;
}

static bool add_pieces(struct replay *replay, int rank, const struct entry *entry,
                       const struct box *within)
{
    struct records records;
    struct clip clip;
    bool going = records_open(&records, replay->shared, slot_of(replay->dataset), rank, entry);
    while (going && records_next(&records))
        going = !piece_clip(&records.piece, within, &clip) || replay_try(replay, &records.piece);
    records_close(&records);
    return going;
}

/* Afterwards the chunks that meet `wanted` are right there, or else in the file. */
static bool overlay_begin(struct overlay *overlay, struct dataset *dataset,
                          const struct selection *wanted)
{
    struct shared *shared = dataset->file->shared;
    struct drain drain = drain_begin(dataset->file);
    *overlay = (struct overlay){drain, shadow_begin(dataset, state_of(dataset)->dcpl)};
    struct footprint footprint = footprint_of(wanted);
    struct box within;
    for (unsigned d = 0; d < wanted->rank; d++) {
        within.start[d] = wanted->start[d];
        within.count[d] = wanted->end[d] - wanted->start[d];
    }

    struct replay replay;
    replay_begin(&replay, shared, dataset);
    replay.log.tile = dataset->layout->chunk;
    replay.unbounded = true;
    const struct entry *entries = journal_entries(shared, slot_of(dataset));
    bool going = entries;
    for (int rank = 0; going && rank < shared->ranks; rank++)
        if (entry_meets(&entries[rank], &footprint))
            going = add_pieces(&replay, rank, &entries[rank], &within);
    going = going && add_chunks(overlay, &replay.log, &within);
    replay_end(&replay);
    replay_trim(shared);
    return going;
}

static herr_t overlay_end(struct overlay *overlay, bool done)
{
    herr_t status = shadow_end(&overlay->shadow, done);
    KEEPING_ERRORS(drain_end(overlay->drain));
    return status;
}

bool shared_overlay(struct request *read)
{
    struct dataset *dataset = read->handle->dataset;
    if (!shared_hides_chunks(dataset) || selects_nothing(read->file_space))
        return true;
    if (!request_locate(read))
        selection_all(&read->file, dataset->layout->rank, dataset->dims);
    if (!read->file.elements)
        return true;

    struct overlay overlay;
    bool done = overlay_begin(&overlay, dataset, &read->file) &&
                selection_each_box(&read->file, evict_chunks, read->handle) &&
                shadow_read(&overlay.shadow, read);
    return overlay_end(&overlay, done) >= 0;
}

static herr_t measure(struct handle *handle, hsize_t *bytes, hsize_t *chunks)
{
    H5VL_dataset_get_args_t size = {H5VL_DATASET_GET_STORAGE_SIZE,
                                    .args.get_storage_size = {bytes}};
    struct selection all;
    selection_all(&all, handle->dataset->layout->rank, handle->dataset->dims);
    struct overlay overlay;
    bool done = overlay_begin(&overlay, handle->dataset, &all) &&
                ASK_BELOW(handle, dataset_cls.get, &size) >= 0 &&
                native_count_chunks(lower_of(handle), handle->below, chunks);
    if (done && overlay.shadow.id >= 0) {
        *bytes += h5.H5Dget_storage_size(overlay.shadow.id) - overlay.replaced_bytes;
        *chunks += overlay.new_chunks;
    }
    return overlay_end(&overlay, done);
}

herr_t shared_storage_query(struct handle *handle, H5VL_dataset_get_args_t *args)
{
    const struct dataset *dataset = handle->dataset;
    hsize_t chunks = 0;
    if (args->op_type == H5VL_DATASET_GET_STORAGE_SIZE)
        return measure(handle, args->args.get_storage_size.storage_size, &chunks);
    herr_t status = measure(handle, &(hsize_t){0}, &chunks);
    struct box range;
    bool all = chunks == grid_range(dataset->layout->rank, no_offset, dataset->dims,
                                    dataset->layout->chunk, &range);
    *args->args.get_space_status.status = !chunks ? H5D_SPACE_STATUS_NOT_ALLOCATED
                                          : all   ? H5D_SPACE_STATUS_ALLOCATED
                                                  : H5D_SPACE_STATUS_PART_ALLOCATED;
    return status;
}

/* For the queries whose arguments begin with a chunk's corner. */
static herr_t ask_about_chunk(struct handle *handle, H5VL_optional_args_t *args)
{
    const struct dataset *dataset = handle->dataset;
    const struct layout *layout = dataset->layout;
    const hsize_t *corner = native_corner_of(args);
    struct selection chunk;
    selection_all(&chunk, layout->rank, dataset->dims);
    for (unsigned d = 0; d < layout->rank; d++) {
        if (corner[d] >= dataset->dims[d] || corner[d] % layout->chunk[d])
            return ASK_BELOW(handle, dataset_cls.optional, args);
        chunk.start[d] = corner[d];
        chunk.end[d] = min_u64(corner[d] + layout->chunk[d], dataset->dims[d]);
    }
    struct overlay overlay;
    bool done = overlay_begin(&overlay, handle->dataset, &chunk) &&
                (overlay.shadow.id < 0
                     ? ASK_BELOW(handle, dataset_cls.optional, args)
                     : (h5.H5VLdataset_optional_op)(__FILE__, __func__, __LINE__, overlay.shadow.id,
                                                    args, *h5.default_dxpl, H5ES_NONE)) >= 0;
    return overlay_end(&overlay, done);
}

herr_t shared_refuse_hidden(void)
{
    return FAIL(bad_value, "compressed chunks that ranks have buffered have no place in the file "
                           "yet: call H5Fflush first, or use mpi=exact");
}

herr_t shared_chunk_query(struct handle *handle, H5VL_optional_args_t *args)
{
    if (args->op_type == H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE ||
        args->op_type == H5VL_NATIVE_DATASET_CHUNK_READ)
        return ask_about_chunk(handle, args);
    if (args->op_type != H5VL_NATIVE_DATASET_GET_NUM_CHUNKS)
        return shared_refuse_hidden();
    return measure(handle, &(hsize_t){0}, native_count_of(args));
}
