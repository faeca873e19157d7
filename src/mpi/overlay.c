/* One rank looks at a compressed dataset alone. It cannot write the journaled data, so it works out
 * the answer in a scratch file, where native still does the converting and compressing. */
#include "core/memory.h"
#include "core/tiles.h"
#include "defer/drain.h"
#include "defer/io.h"
#include "host/scratch.h"
#include "mpi/journal.h"
#include "mpi/shared.h"

struct look {
    struct handle *handle;
    struct dataset *dataset;
    struct profile *profile;
    struct replay replay; /* every rank's data, in tiles that are chunks */
    struct errand errand;
    hid_t file, scratch;
};

static struct hull hull_around(const struct profile *profile, const struct box *box)
{
    struct selection inside;
    selection_all(&inside, profile->rank, profile->dims);
    for (unsigned d = 0; box && d < profile->rank; d++) {
        inside.start[d] = min_u64(box->start[d], profile->dims[d]);
        inside.end[d] = min_u64(box->start[d] + box->count[d], profile->dims[d]);
    }
    return hull_of(&inside);
}

static bool look_begin(struct look *look, struct handle *handle, const struct box *within)
{
    struct dataset *dataset = handle->dataset;
    struct shared *shared = dataset->file->shared;
    *look = (struct look){handle,
                          dataset,
                          dataset->profile,
                          .errand = errand_begin(),
                          .file = H5I_INVALID_HID,
                          .scratch = H5I_INVALID_HID};
    replay_init(&look->replay, look->profile, look->profile->chunk);
    const struct entry *entries = journal_entries(shared, dataset->journal_slot);
    bool going = entries;
    struct hull wanted = hull_around(look->profile, within);
    for (int rank = 0; going && rank < shared->ranks; rank++)
        if (entry_meets(&entries[rank], &wanted))
            going = journal_replay(shared, rank, &entries[rank], within, &look->replay.log);
    return going;
}

static herr_t look_end(struct look *look, bool succeeded)
{
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (look->scratch >= 0)
        h5.H5Dclose(look->scratch);
    if (look->file >= 0)
        h5.H5Fclose(look->file);
    log_clear(&look->replay.log);
    errand_end(look->errand);
    return succeeded ? 0
                     : FAIL(bad_value, "cannot look at what other ranks have buffered: %s", cause);
}

static bool make_scratch(struct look *look, unsigned rank, const uint64_t *dims, hid_t dcpl)
{
    hid_t space = h5.H5Screate_simple((int)rank, dims, NULL);
    look->file = scratch_file();
    look->scratch = h5.H5Dcreate2(look->file, "scratch", look->profile->type, space, H5P_DEFAULT,
                                  dcpl, H5P_DEFAULT);
    h5.H5Sclose(space);
    return look->scratch >= 0;
}

static bool fill_scratch(const struct look *look, const void *values)
{
    return h5.H5Dwrite(look->scratch, look->profile->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >=
           0;
}

static herr_t ask_below(const struct look *look, H5VL_optional_args_t *args)
{
    return BELOW(lower_of(look->handle), dataset_cls.optional, look->handle->below, args,
                 *h5.default_dxpl, NULL);
}

/* A collective write would leave them stale in native's cache. */
static bool evict_chunks(const struct box *box, void *context)
{
    const struct look *look = context;
    const uint64_t *chunk = look->profile->chunk;
    unsigned rank = look->profile->rank;
    uint64_t chunks[MAX_RANK], corner[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        chunks[d] = (box->start[d] + box->count[d] - 1) / chunk[d] - box->start[d] / chunk[d] + 1;
    for (uint64_t i = 0; i < volume(rank, chunks); i++) {
        coordinates_of(rank, chunks, i, corner);
        for (unsigned d = 0; d < rank; d++)
            corner[d] = (corner[d] + box->start[d] / chunk[d]) * chunk[d];
        size_t size = io_stored_size(look->dataset, corner);
        void *stored = size ? memory_alloc(size) : NULL;
        bool evicted =
            !size || (stored && io_read_stored(look->dataset, corner, stored, size) >= 0);
        memory_free(stored);
        if (!evicted)
            return false;
    }
    return true;
}

struct patching {
    const struct log *log;
    unsigned char *values;
};

static bool patch_box(const struct box *box, void *context)
{
    struct patching *patching = context;
    const struct log *log = patching->log;
    for (size_t offset = 0; offset < log->used;) {
        struct piece piece;
        offset = log_load(log, offset, &piece);
        piece_paint(&piece, box, patching->values);
    }
    patching->values += volume(log->rank, box->count) * log->element;
    return true;
}

static bool read_patched(struct look *look, const struct write *read, const struct selection *file,
                         void *buffer)
{
    struct profile *profile = look->profile;
    hid_t block = H5S_BLOCK, file_space = read->file_space;
    void *values = memory_zalloc(file->elements * profile->element);
    bool done =
        values &&
        BELOW(lower_of(look->handle), dataset_cls.read, 1, &look->handle->below, &profile->type,
              &block, &file_space, *h5.default_dxpl, &values, NULL) >= 0 &&
        selection_each_box(file, patch_box, &(struct patching){&look->replay.log, values}) &&
        make_scratch(look, 1, &file->elements, H5P_DEFAULT) && fill_scratch(look, values);
    memory_free(values);

    hid_t memory = read->memory_space == H5S_ALL ? read->file_space : read->memory_space;
    return done &&
           h5.H5Dread(look->scratch, read->memory_type, memory, H5S_ALL, read->dxpl, buffer) >= 0;
}

herr_t shared_overlay(const struct write *read, void *buffer)
{
    const struct dataset *dataset = read->handle->dataset;
    struct selection file;
    if (!shared_hides_chunks(dataset) || selects_nothing(read->file_space))
        return 0;
    /* Chunks go by coordinates, so a selection in an older extent means the same. */
    if (!locate(dataset->profile, read->file_space, &file) &&
        !(space_is_identifier(read->file_space) && selection_decode(&file, read->file_space) &&
          file.rank == dataset->profile->rank))
        return FAIL(bad_value, "cannot read this selection alone before H5Fflush");

    struct box bounds;
    for (unsigned d = 0; d < file.rank; d++) {
        bounds.start[d] = file.start[d];
        bounds.count[d] = file.end[d] - file.start[d];
    }
    struct look look;
    bool done = look_begin(&look, read->handle, &bounds) &&
                (!look.replay.log.pieces || read_patched(&look, read, &file, buffer));
    return look_end(&look, done && selection_each_box(&file, evict_chunks, &look));
}

/* Makes the scratch dataset one chunk, as it will be stored. */
static bool compress_chunk(struct look *look, const struct tile *tile)
{
    const struct profile *profile = look->profile;
    if (look->scratch < 0) {
        hid_t dcpl = dataset_get(look->handle, H5VL_DATASET_GET_DCPL);
        make_scratch(look, profile->rank, profile->chunk, dcpl);
        h5.H5Pclose(dcpl);
    }
    struct io io = io_open(look->dataset);
    void *image = memory_alloc(volume(profile->rank, profile->chunk) * profile->element);
    bool read = image && io_read_frame(&io, &tile->box, image) && evict_chunks(&tile->box, look);
    if (read)
        tile_paint(tile, &tile->box, image);
    bool done = read && fill_scratch(look, image);
    memory_free(image);
    io_close(&io);
    return done;
}

struct storage {
    hsize_t bytes, chunks;
};

static bool measure(struct look *look, struct storage *storage)
{
    H5VL_dataset_get_args_t size = {H5VL_DATASET_GET_STORAGE_SIZE,
                                    .args.get_storage_size = {&storage->bytes}};
    H5VL_native_dataset_get_num_chunks_t count = {H5S_ALL, &storage->chunks};
    bool going =
        BELOW(lower_of(look->handle), dataset_cls.get, look->handle->below, &size, *h5.default_dxpl,
              NULL) >= 0 &&
        ask_below(look, &(H5VL_optional_args_t){H5VL_NATIVE_DATASET_GET_NUM_CHUNKS, &count}) >= 0;
    struct tiles tiles;
    struct tile tile;
    tiles_open(&tiles, &look->replay.log);
    while (going && tiles_next(&tiles, &tile) && (going = compress_chunk(look, &tile))) {
        uint64_t before = io_stored_size(look->dataset, tile.box.start);
        storage->bytes += h5.H5Dget_storage_size(look->scratch) - before;
        storage->chunks += !before;
    }
    return going;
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
    struct look look;
    struct storage storage;
    bool done = look_begin(&look, handle, NULL) && measure(&look, &storage);
    if (done && args->op_type == H5VL_DATASET_GET_STORAGE_SIZE)
        *args->args.get_storage_size.storage_size = storage.bytes;
    else if (done)
        *args->args.get_space_status.status = status_of(look.profile, storage.chunks);
    return look_end(&look, done);
}

/* For the queries whose arguments begin with a chunk's corner. */
static bool ask_about_chunk(struct look *look, struct handle *handle, H5VL_optional_args_t *args)
{
    static const hsize_t origin[MAX_RANK];
    const struct profile *profile = handle->dataset->profile;
    const hsize_t **corner = args->args, *asked = *corner;
    struct box chunk;
    bool aligned = true;
    for (unsigned d = 0; d < profile->rank; d++) {
        aligned &= asked[d] % profile->chunk[d] == 0;
        chunk.start[d] = asked[d];
        chunk.count[d] = profile->chunk[d];
    }
    if (!look_begin(look, handle, &chunk))
        return false;

    struct tiles tiles;
    struct tile tile;
    tiles_open(&tiles, &look->replay.log);
    while (aligned && tiles_next(&tiles, &tile))
        if (same_coordinates(profile->rank, tile.box.start, asked)) {
            *corner = origin;
            bool done = compress_chunk(look, &tile) &&
                        (h5.H5VLdataset_optional_op)(__FILE__, __func__, __LINE__, look->scratch,
                                                     args, *h5.default_dxpl, H5ES_NONE) >= 0;
            *corner = asked;
            return done;
        }
    return ask_below(look, args) >= 0;
}

herr_t shared_chunk_query(struct handle *handle, H5VL_optional_args_t *args)
{
    struct look look;
    struct storage storage;
    bool done;
    switch (args->op_type) {
    case H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE:
    case H5VL_NATIVE_DATASET_CHUNK_READ:
        return look_end(&look, ask_about_chunk(&look, handle, args));
    case H5VL_NATIVE_DATASET_GET_NUM_CHUNKS:
        done = look_begin(&look, handle, NULL) && measure(&look, &storage);
        if (done)
            *((H5VL_native_dataset_get_num_chunks_t *)args->args)->nchunks = storage.chunks;
        return look_end(&look, done);
    default:
        return FAIL(bad_value, "compressed chunks that ranks have buffered have no place in the "
                               "file yet: call H5Fflush first, or use mpi=off");
    }
}
