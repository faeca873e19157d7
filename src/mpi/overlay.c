/* One rank looks at a compressed dataset alone. It cannot write the journaled data, so it makes the
 * chunks that would change in a shadow of the dataset, in memory, and lets native answer from that.
 */
#include "core/memory.h"
#include "core/tiles.h"
#include "defer/drain.h"
#include "defer/io.h"
#include "host/scratch.h"
#include "mpi/journal.h"
#include "mpi/shared.h"

struct shadow {
    struct dataset *dataset;
    const struct profile *profile;
    struct errand errand;
    hid_t file, id;
    uint64_t replaced_bytes, new_chunks;
};

/* A collective write would leave them stale in native's cache, even those that are not stored. */
static bool evict_chunks(const struct box *box, void *context)
{
    const struct shadow *shadow = context;
    const uint64_t *chunk = shadow->profile->chunk;
    unsigned rank = shadow->profile->rank;
    uint64_t chunks[MAX_RANK], corner[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        chunks[d] = (box->start[d] + box->count[d] - 1) / chunk[d] - box->start[d] / chunk[d] + 1;
    for (uint64_t i = 0; i < volume(rank, chunks); i++) {
        coordinates_of(rank, chunks, i, corner);
        for (unsigned d = 0; d < rank; d++)
            corner[d] = (corner[d] + box->start[d] / chunk[d]) * chunk[d];
        size_t size = io_stored_size(shadow->dataset, corner);
        void *stored = memory_alloc(size + 1);
        bool evicted =
            stored && (io_read_stored(shadow->dataset, corner, stored, size) >= 0 || !size);
        memory_free(stored);
        if (!evicted)
            return false;
    }
    return true;
}

/* Reading a chunk that the shadow lacks leaves the buffer as it is. */
static bool create(struct shadow *shadow)
{
    const struct profile *profile = shadow->profile;
    hid_t space = h5.H5Screate_simple((int)profile->rank, profile->dims, profile->max_dims);
    hid_t dcpl = h5.H5Pcopy(profile->dcpl);
    h5.H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_INCR);
    h5.H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);
    shadow->file = scratch_file();
    shadow->id =
        h5.H5Dcreate2(shadow->file, "shadow", profile->type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    h5.H5Pclose(dcpl);
    h5.H5Sclose(space);
    return shadow->id >= 0;
}

/* The chunk goes in whole, even past the extent, so that an edge has the fill value as it would. */
static bool store(const struct shadow *shadow, const struct box *chunk, const void *image)
{
    const struct profile *profile = shadow->profile;
    uint64_t dims[MAX_RANK];
    for (unsigned d = 0; d < profile->rank; d++)
        dims[d] = max_u64(profile->dims[d], chunk->start[d] + chunk->count[d]);
    hid_t memory = h5.H5Screate_simple((int)profile->rank, chunk->count, NULL);
    hid_t file = h5.H5Screate_simple((int)profile->rank, dims, NULL);
    bool stored =
        h5.H5Sselect_hyperslab(file, H5S_SELECT_SET, chunk->start, NULL, chunk->count, NULL) >= 0 &&
        h5.H5Dwrite(shadow->id, profile->type, memory, file, H5P_DEFAULT, image) >= 0;
    hid_t errors = errors_save();
    h5.H5Sclose(file);
    h5.H5Sclose(memory);
    errors_restore(errors);
    return stored;
}

static bool add_chunks(struct shadow *shadow, const struct log *log, const struct box *within)
{
    const struct profile *profile = shadow->profile;
    struct io io = io_open(shadow->dataset);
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
        uint64_t stored = io_stored_size(shadow->dataset, tile.box.start);
        shadow->replaced_bytes += stored;
        shadow->new_chunks += !stored;
        going = (shadow->id >= 0 || create(shadow)) && io_read_frame(&io, &tile.box, image) &&
                evict_chunks(&tile.box, shadow);
        tile_paint(&tile, &tile.box, image);
        going = going && store(shadow, &tile.box, image);
    }
    memory_free(image);
    io_close(&io);
    return going;
}

/* Afterwards the chunks that meet `wanted` are right there, or else in the file. */
static bool shadow_begin(struct shadow *shadow, struct dataset *dataset,
                         const struct selection *wanted)
{
    struct shared *shared = dataset->file->shared;
    const struct profile *profile = dataset->profile;
    *shadow = (struct shadow){dataset, profile, errand_begin(), H5I_INVALID_HID, H5I_INVALID_HID};
    struct hull hull = hull_of(wanted);
    struct box within;
    for (unsigned d = 0; d < profile->rank; d++) {
        within.start[d] = wanted->start[d];
        within.count[d] = wanted->end[d] - wanted->start[d];
    }

    struct replay replay;
    replay_init(&replay, profile, profile->chunk);
    const struct entry *entries = journal_entries(shared, dataset->journal_slot);
    bool going = entries;
    for (int rank = 0; going && rank < shared->ranks; rank++)
        if (entry_meets(&entries[rank], &hull))
            going = journal_replay(shared, rank, &entries[rank], &within, &replay.log);
    going = going && add_chunks(shadow, &replay.log, &within);
    log_clear(&replay.log);
    return going;
}

static herr_t shadow_end(struct shadow *shadow, bool succeeded)
{
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (shadow->id >= 0)
        h5.H5Dclose(shadow->id);
    if (shadow->file >= 0)
        h5.H5Fclose(shadow->file);
    errand_end(shadow->errand);
    return succeeded ? 0 : FAIL(bad_value, "%s", cause);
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

    struct shadow shadow;
    return shadow_end(
        &shadow, shadow_begin(&shadow, dataset, &file) &&
                     selection_each_box(&file, evict_chunks, &shadow) &&
                     (shadow.id < 0 || h5.H5Dread(shadow.id, read->memory_type, read->memory_space,
                                                  read->file_space, read->dxpl, buffer) >= 0));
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
    struct shadow shadow;
    bool done =
        shadow_begin(&shadow, handle->dataset, &all) &&
        BELOW(lower_of(handle), dataset_cls.get, handle->below, &size, *h5.default_dxpl, NULL) >=
            0 &&
        ask_below(handle, &(H5VL_optional_args_t){H5VL_NATIVE_DATASET_GET_NUM_CHUNKS, &count});
    if (done && shadow.id >= 0) {
        storage->bytes += h5.H5Dget_storage_size(shadow.id) - shadow.replaced_bytes;
        storage->chunks += shadow.new_chunks;
    }
    return shadow_end(&shadow, done);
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
    struct shadow shadow;
    bool done =
        shadow_begin(&shadow, handle->dataset, &chunk) &&
        (shadow.id < 0 ? ask_below(handle, args)
                       : (h5.H5VLdataset_optional_op)(__FILE__, __func__, __LINE__, shadow.id, args,
                                                      *h5.default_dxpl, H5ES_NONE) >= 0);
    return shadow_end(&shadow, done);
}

herr_t shared_chunk_query(struct handle *handle, H5VL_optional_args_t *args)
{
    if (args->op_type == H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE ||
        args->op_type == H5VL_NATIVE_DATASET_CHUNK_READ)
        return ask_about_chunk(handle, args);
    if (args->op_type != H5VL_NATIVE_DATASET_GET_NUM_CHUNKS)
        return FAIL(bad_value, "compressed chunks that ranks have buffered have no place in the "
                               "file yet: call H5Fflush first, or use mpi=off");
    struct storage storage = {0};
    herr_t status = measure(handle, &storage);
    *((H5VL_native_dataset_get_num_chunks_t *)args->args)->nchunks = storage.chunks;
    return status;
}
