/* One rank looks at a compressed dataset alone. It cannot write the journaled data, so it makes the
 * chunks that would change in a shadow of the dataset, and lets native answer from that. */
#include "base/memory.h"
#include "defer/io.h"
#include "defer/shadow.h"
#include "log/tiles.h"
#include "mpi/journal.h"
#include "mpi/replay.h"
#include "mpi/shared.h"

struct overlay {
    struct shadow shadow;
    uint64_t replaced_bytes, new_chunks;
};

/* A collective write would leave it stale in native's cache, even if it is not stored. */
static bool evict_chunk(const struct box *chunk, void *dataset)
{
    size_t size = io_stored_size(dataset, chunk->start);
    void *stored = memory_alloc(size + 1);
    bool evicted = stored && (io_read_stored(dataset, chunk->start, stored, size) >= 0 || !size);
    memory_free(stored);
    return evicted;
}

static bool evict_chunks(const struct box *box, void *dataset)
{
    const struct profile *profile = ((const struct dataset *)dataset)->profile;
    return box_each_tile(profile->rank, box, profile->chunk, evict_chunk, dataset);
}

static bool add_chunks(struct overlay *overlay, const struct log *log, const struct box *within)
{
    struct dataset *dataset = overlay->shadow.dataset;
    const struct profile *profile = dataset->profile;
    struct io io = io_open(dataset);
    void *image = memory_alloc(volume(profile->rank, profile->chunk) * profile->element);
    struct tiles tiles;
    struct tile tile;
    struct clip clip;
    bool going = image;
    tiles_open(&tiles, log);
    while (going && tiles_next(&tiles, &tile)) {
        struct piece chunk = {
            .rank = profile->rank, .start = tile.box.start, .count = tile.box.count};
        if (!piece_clip(&chunk, within, &clip))
            continue;
        uint64_t stored = io_stored_size(dataset, tile.box.start);
        overlay->replaced_bytes += stored;
        overlay->new_chunks += !stored;
        going = io_read_frame(&io, &tile.box, image) && evict_chunk(&tile.box, dataset);
        tile_paint(&tile, &tile.box, image);
        going = going && shadow_store(&overlay->shadow, &tile.box, image);
    }
    memory_free(image);
    io_close(&io);
    return going;
}

static bool add_pieces(struct replay *replay, int rank, const struct entry *entry,
                       const struct box *within)
{
    struct records records;
    struct clip clip;
    bool going = records_open(&records, replay->shared, replay->dataset->journal_slot, rank, entry);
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
    *overlay = (struct overlay){shadow_begin(dataset)};
    struct hull hull = hull_of(wanted);
    struct box within;
    selection_bounds(wanted, &within);

    struct replay replay;
    replay_begin(&replay, shared, dataset);
    replay.log.tile = dataset->profile->chunk;
    replay.unbounded = true;
    const struct entry *entries = journal_entries(shared, dataset->journal_slot);
    bool going = entries;
    for (int rank = 0; going && rank < shared->ranks; rank++)
        if (entry_meets(&entries[rank], &hull))
            going = add_pieces(&replay, rank, &entries[rank], &within);
    going = going && add_chunks(overlay, &replay.log, &within);
    replay_end(&replay);
    replay_trim(shared);
    return going;
}

herr_t shared_overlay(const struct write *read, void *buffer)
{
    struct dataset *dataset = read->handle->dataset;
    if (!shared_hides_chunks(dataset) || selects_nothing(read->file_space))
        return 0;
    struct selection file;
    if (!locate(dataset->profile, read->file_space, &file))
        selection_all(&file, dataset->profile->rank, dataset->profile->dims);
    if (!file.elements)
        return 0;

    struct overlay overlay;
    bool done = overlay_begin(&overlay, dataset, &file) &&
                selection_each_box(&file, evict_chunks, dataset) &&
                shadow_read(&overlay.shadow, read, buffer);
    return shadow_end(&overlay.shadow, done);
}

static bool ask_below(const struct handle *handle, H5VL_optional_args_t *args)
{
    return BELOW(lower_of(handle), dataset_cls.optional, handle->below, args, *h5.default_dxpl,
                 NULL) >= 0;
}

struct storage {
    hsize_t bytes, chunks;
};

static herr_t measure(struct handle *handle, struct storage *storage)
{
    H5VL_dataset_get_args_t size = {H5VL_DATASET_GET_STORAGE_SIZE,
                                    .args.get_storage_size = {&storage->bytes}};
    H5VL_native_dataset_get_num_chunks_t count = {H5S_ALL, &storage->chunks};
    struct selection all;
    selection_all(&all, handle->dataset->profile->rank, handle->dataset->profile->dims);
    struct overlay overlay;
    bool done =
        overlay_begin(&overlay, handle->dataset, &all) &&
        BELOW(lower_of(handle), dataset_cls.get, handle->below, &size, *h5.default_dxpl, NULL) >=
            0 &&
        ask_below(handle, &(H5VL_optional_args_t){H5VL_NATIVE_DATASET_GET_NUM_CHUNKS, &count});
    if (done && overlay.shadow.id >= 0) {
        storage->bytes += h5.H5Dget_storage_size(overlay.shadow.id) - overlay.replaced_bytes;
        storage->chunks += overlay.new_chunks;
    }
    return shadow_end(&overlay.shadow, done);
}

static H5D_space_status_t status_of(const struct profile *profile, uint64_t chunks)
{
    uint64_t all = 1;
    for (unsigned d = 0; d < profile->rank; d++)
        all *= (profile->dims[d] + profile->chunk[d] - 1) / profile->chunk[d];
    if (!chunks)
        return H5D_SPACE_STATUS_NOT_ALLOCATED;
    return chunks == all ? H5D_SPACE_STATUS_ALLOCATED : H5D_SPACE_STATUS_PART_ALLOCATED;
}

herr_t shared_storage_query(struct handle *handle, H5VL_dataset_get_args_t *args)
{
    struct storage storage = {0};
    herr_t status = measure(handle, &storage);
    if (args->op_type == H5VL_DATASET_GET_STORAGE_SIZE)
        *args->args.get_storage_size.storage_size = storage.bytes;
    else
        *args->args.get_space_status.status = status_of(handle->dataset->profile, storage.chunks);
    return status;
}

/* For the queries whose arguments begin with a chunk's corner. */
static herr_t ask_about_chunk(struct handle *handle, H5VL_optional_args_t *args)
{
    const struct profile *profile = handle->dataset->profile;
    const hsize_t *corner = *(const hsize_t **)args->args;
    struct selection chunk;
    selection_all(&chunk, profile->rank, profile->dims);
    for (unsigned d = 0; d < profile->rank; d++) {
        if (corner[d] >= profile->dims[d] || corner[d] % profile->chunk[d])
            return ask_below(handle, args) ? 0 : -1;
        chunk.start[d] = corner[d];
        chunk.end[d] = min_u64(corner[d] + profile->chunk[d], profile->dims[d]);
    }
    struct overlay overlay;
    bool done = overlay_begin(&overlay, handle->dataset, &chunk) &&
                (overlay.shadow.id < 0
                     ? ask_below(handle, args)
                     : (h5.H5VLdataset_optional_op)(__FILE__, __func__, __LINE__, overlay.shadow.id,
                                                    args, *h5.default_dxpl, H5ES_NONE) >= 0);
    return shadow_end(&overlay.shadow, done);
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
    struct storage storage = {0};
    herr_t status = measure(handle, &storage);
    *((H5VL_native_dataset_get_num_chunks_t *)args->args)->nchunks = storage.chunks;
    return status;
}
