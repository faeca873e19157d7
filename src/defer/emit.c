#include "defer/emit.h"

#include "base/memory.h"
#include "codec/encoder.h"
#include "defer/reports.h"
#include "defer/workspace.h"

#include <string.h>

enum {
    /* Writing one more run costs about as much as reading and rewriting this many bytes. */
    BYTES_PER_RUN = 4096
};

struct emission {
    struct io io;
    const struct profile *profile;
    struct tiles tiles;
    bool owns_file; /* so it may rewrite what lies between the written elements */
    bool whole_chunks_direct, partial_chunks_direct;
    bool was_cached;
    struct encoder *encoder;
};

/* Makes `image` what the file must hold in `frame`. */
static bool compose(struct io *io, const struct tile *tile, const struct box *frame,
                    bool needs_background, void *image)
{
    const struct profile *profile = io->dataset->profile;
    if (needs_background && profile_is_blank(profile, &tile->box))
        io_fill(profile, frame, image);
    else if (needs_background && !io_read_frame(io, frame, image))
        return false;
    tile_paint(tile, frame, image);
    return true;
}

/* The same, without a copy where the log has it ready. NULL after a failure. */
static const void *values_of(struct io *io, const struct tile *tile, const struct box *frame,
                             bool needs_background, void *image)
{
    const void *view = tile_view(tile, frame);
    if (view)
        return view;
    return compose(io, tile, frame, needs_background, image) ? image : NULL;
}

static const unsigned char *bounds_values(struct io *io, const struct tile *tile, bool with_gaps)
{
    return values_of(io, tile, &tile->bounds, tile->torn || with_gaps,
                     workspace_image(io->dataset->profile->tile_bytes));
}

uint64_t emit_pack(struct io *io, const struct tile *tile, struct box_union *selection,
                   unsigned char *packed)
{
    size_t element = tile->log->element;
    uint64_t elements = 0;
    const unsigned char *values = bounds_values(io, tile, false);
    if (values && tile->solid) {
        elements = volume(tile->log->rank, tile->bounds.count);
        memmove(packed, values, elements * element);
        union_add(selection, &tile->bounds);
        return elements;
    }
    struct tile_runs runs;
    runs.index = runs.elements = runs.run_end = 0;
    while (values && tile_next_run(tile, &runs)) {
        memmove(packed + elements * element, values + runs.index * element,
                runs.elements * element);
        elements += runs.elements;
        union_add(selection, &runs.box);
    }
    return elements;
}

static void write_as_selection(struct io *io, const struct tile *tile)
{
    const struct profile *profile = io->dataset->profile;
    unsigned char *packed = workspace_image(profile->tile_bytes);
    struct box_union all;
    union_begin(&all, profile->rank, profile->dims);
    uint64_t elements = emit_pack(io, tile, &all, packed);
    hid_t selection = union_finish(&all);
    if (elements)
        io_write_selection(io, selection, elements, packed);
    else
        h5.H5Sclose(selection);
}

static void write_run_by_run(struct io *io, const struct tile *tile)
{
    const unsigned char *values = bounds_values(io, tile, false);
    struct tile_runs runs;
    runs.index = runs.elements = runs.run_end = 0;
    while (values && tile_next_run(tile, &runs) &&
           io_write_box(io, &runs.box, values + runs.index * tile->log->element)) {
    }
}

static bool write_encoded(struct emission *out)
{
    struct dataset *dataset = out->io.dataset;
    struct encoded chunk;
    struct timing outer = phase_enter(dataset, PHASE_COMPRESS);
    bool collected = encoder_collect(out->encoder, &chunk);
    phase_leave(outer);
    if (collected) {
        uint64_t corner[MAX_RANK];
        tiles_corner(&out->tiles, chunk.tag, corner);
        io_write_chunk(&out->io, corner, chunk.data, chunk.size, chunk.filter_mask);
        dataset->counters.count[COUNT_CHUNKS_COMPRESSED]++;
    }
    return collected;
}

static bool open_encoder(struct emission *out)
{
    const struct profile *profile = out->profile;
    const struct file *file = out->io.dataset->file;
    if (out->encoder)
        return true;
    size_t least = encoder_min_memory(&profile->pipeline, profile->tile_bytes);
    if (memory_used() + least > file->budget)
        encoder_trim();
    if (memory_used() + least <= file->budget)
        out->encoder = encoder_open(&profile->pipeline, profile->tile_bytes, file->threads,
                                    file->budget - memory_used());
    return out->whole_chunks_direct = out->encoder;
}

static void write_chunk(struct emission *out, const struct tile *tile, bool whole)
{
    void *image = workspace_image(out->profile->tile_bytes);
    while (out->encoder && !(image = encoder_next_image(out->encoder)))
        write_encoded(out);
    const void *values = values_of(&out->io, tile, &tile->box, !whole, image);
    if (values && out->encoder)
        encoder_submit(out->encoder, values, tile->index);
    else if (values)
        io_write_chunk(&out->io, tile->box.start, values, out->profile->tile_bytes, 0);
}

/* After a direct write native remembers the old chunk's filter mask. And an edge chunk may hold
 * anything past the extent, which growing would show. */
static bool may_replace(struct emission *out, const struct tile *tile, bool edge)
{
    size_t tile_bytes = out->profile->tile_bytes;
    uint64_t stored = io_stored_size(out->io.dataset, tile->box.start);
    return !stored || (!edge && stored <= tile_bytes &&
                       io_read_stored(out->io.dataset, tile->box.start, workspace_image(tile_bytes),
                                      tile_bytes) == 0);
}

static bool goes_direct(struct emission *out, const struct tile *tile, bool whole, bool bridged)
{
    const struct profile *profile = out->profile;
    if (!out->whole_chunks_direct)
        return false;
    if (!profile->filtered)
        return whole || (bridged && profile_is_blank(profile, &tile->box));

    bool edge = false, finished = tile->solid && !tile->torn;
    for (unsigned d = 0; d < profile->rank; d++) {
        edge |= tile->box.start[d] + tile->box.count[d] > profile->dims[d];
        finished &= tile->bounds.count[d] ==
                    min_u64(tile->box.count[d], profile->max_dims[d] - tile->box.start[d]);
    }
    if (edge && profile->raw_edges)
        return false;
    bool blank = profile_is_blank(profile, &tile->box), direct;
    if (out->partial_chunks_direct)
        direct = blank || profile->regular_chunks || may_replace(out, tile, edge);
    else /* asking for the size would write the chunk out of native's cache */
        direct = finished &&
                 (blank || (!out->was_cached && !io_stored_size(out->io.dataset, tile->box.start)));
    return direct && open_encoder(out);
}

static void emit_tile(struct emission *out, struct tile *tile)
{
    const struct profile *profile = out->profile;
    tile_survey(tile, workspace_bitmap());
    bool whole = tile->solid && !tile->torn &&
                 same_coordinates(profile->rank, tile->bounds.count, tile->box.count);
    uint64_t bounds_bytes = volume(profile->rank, tile->bounds.count) * profile->element;
    bool bridged = !tile->solid && out->owns_file &&
                   (profile->filtered || tile->runs * BYTES_PER_RUN >= bounds_bytes);

    if (goes_direct(out, tile, whole, bridged)) {
        write_chunk(out, tile, whole);
    } else if (tile->solid || bridged) {
        const void *values = bounds_values(&out->io, tile, bridged);
        if (values)
            io_write_box(&out->io, &tile->bounds, values);
    } else if (out->owns_file) {
        write_as_selection(&out->io, tile);
    } else {
        write_run_by_run(&out->io, tile);
    }
}

/* A chunk that will be read or added to soon is better off in native's cache, if it fits. So is one
 * that replaces a flushed chunk, whose space would otherwise be reused before the next flush. */
static bool would_stay_cached(struct dataset *dataset, enum drain_reason reason)
{
    if (reason == DRAIN_FLUSH || reason == DRAIN_CLOSE || reason == DRAIN_DATASET_CLOSE ||
        reason == DRAIN_EXIT || (dataset->held && dataset_has_one_handle(dataset)))
        return false;
    const struct log *log = &dataset->log;
    uint64_t chunks = 1;
    for (unsigned d = 0; d < log->rank; d++)
        chunks *= (log->high[d] - 1) / log->tile[d] - log->low[d] / log->tile[d] + 1;
    return min_u64(chunks, log->visits) <=
           profile_cache_bytes(dataset) / dataset->profile->tile_bytes;
}

void emit(struct dataset *dataset, uint64_t end, enum drain_reason reason)
{
    struct profile *profile = dataset->profile;
    const struct log *log = &dataset->log;
    struct emission out = {io_open(dataset), profile, .was_cached = dataset->cached_below};
    /* Ranks that each open a file by themselves may write between each other's elements. */
    out.owns_file = lower_of(dataset_handle(dataset))->native &&
                    (!dataset->file->mpi_driver || profile->filtered);
    if (profile->direct) {
        out.partial_chunks_direct = !would_stay_cached(dataset, reason);
        out.whole_chunks_direct = out.partial_chunks_direct || reason != DRAIN_READ;
    }
    struct tile tile;
    tiles_open(&out.tiles, log);
    while (tiles_next(&out.tiles, &tile) && tile.box.start[0] < end)
        emit_tile(&out, &tile);
    while (out.encoder && write_encoded(&out)) {
    }
    encoder_close(out.encoder);
    io_close(&out.io);
    profile_note_rows(profile, log->low[0], min_u64(log->high[0], end));
}

uint64_t emit_exactly(struct dataset *dataset, const struct log *log, tile_taker *take,
                      void *context)
{
    struct io io = io_open(dataset);
    struct tiles tiles;
    struct tile tile;
    tiles_open(&tiles, log);
    while (tiles_next(&tiles, &tile)) {
        if (take && take(&tile, context))
            continue;
        tile_survey(&tile, workspace_bitmap());
        write_run_by_run(&io, &tile);
    }
    io_close(&io);
    return io.runs;
}
