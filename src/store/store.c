#include "store/store.h"

#include "base/memory.h"
#include "codec/encoder.h"
#include "host/native.h"

#include <string.h>

struct job {
    struct io *io;
    struct store_plan plan;
    const struct layout *layout;
    struct tiles tiles;
    bool owns_file; /* so it may rewrite what lies between the written elements */
    bool was_cached;
    struct encoder *encoder;
};

/* What the file must hold in `frame`: in the log if that has it ready, and otherwise in `image`.
 * NULL after a failure. */
static const void *values_of(struct io *io, const struct tile *tile, const struct box *frame,
                             bool needs_background, void *image)
{
    const void *view = tile_view(tile, frame);
    if (view)
        return view;
    if (needs_background && history_is_blank(&io->dataset->history, &tile->box))
        io_fill(io->dataset->layout, frame, image);
    else if (needs_background && !io_read_frame(io, frame, image))
        return NULL;
    tile_paint(tile, frame, image);
    return image;
}

static const unsigned char *bounds_values(struct io *io, const struct tile *tile, bool with_gaps)
{
    return values_of(io, tile, &tile->bounds, tile->torn || with_gaps, io->workspace.image);
}

uint64_t store_pack(struct io *io, const struct tile *tile, struct box_union *selection,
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
    struct box_union all;
    union_begin(&all, tile->log->rank, io->dims);
    uint64_t elements = store_pack(io, tile, &all, io->workspace.image);
    hid_t selection = union_finish(&all);
    if (elements)
        io_write_selection(io, selection, elements, io->workspace.image);
    close_keeping_errors(h5.H5Sclose, selection);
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

static bool write_encoded(struct job *job)
{
    struct dataset *dataset = job->io->dataset;
    struct encoded chunk;
    struct timing outer = phase_enter(dataset, PHASE_COMPRESS);
    bool collected = encoder_collect(job->encoder, &chunk);
    phase_leave(outer);
    if (collected) {
        uint64_t corner[MAX_RANK];
        grid_corner(job->layout->rank, &job->tiles.range, job->layout->tile, chunk.tag, corner);
        io_write_chunk(job->io, corner, chunk.data, chunk.size);
        dataset->counters.count[COUNT_CHUNKS_COMPRESSED]++;
    }
    return collected;
}

static bool open_encoder(struct job *job)
{
    const struct layout *layout = job->layout;
    const struct file *file = job->io->dataset->file;
    if (job->encoder)
        return true;
    size_t least = encoder_min_memory(&layout->pipeline, layout->tile_bytes);
    if (memory_used() + least > file->budget)
        encoder_trim();
    if (memory_used() + least <= file->budget)
        job->encoder = encoder_open(&layout->pipeline, layout->tile_bytes, file->threads,
                                    file->budget - memory_used());
    return job->plan.whole_chunks_direct = job->encoder;
}

static void write_chunk(struct job *job, const struct tile *tile, bool whole)
{
    void *image = job->io->workspace.image;
    while (job->encoder && !(image = encoder_next_image(job->encoder)))
        write_encoded(job);
    const void *values = values_of(job->io, tile, &tile->box, !whole, image);
    if (values && job->encoder)
        encoder_submit(job->encoder, values, tile->index);
    else if (values)
        io_write_chunk(job->io, tile->box.start, values, job->layout->tile_bytes);
}

static uint64_t stored_size(const struct job *job, const uint64_t *corner)
{
    return native_chunk_size(lower_of(job->io->handle), job->io->handle->below, corner);
}

/* After a direct write native remembers the old chunk's filter mask. And an edge chunk may hold
 * anything past the extent, which growing would show. */
static bool may_replace(struct job *job, const struct tile *tile, bool edge)
{
    size_t tile_bytes = job->layout->tile_bytes;
    uint64_t stored = stored_size(job, tile->box.start);
    return !stored ||
           (!edge && stored <= tile_bytes &&
            native_read_chunk(lower_of(job->io->handle), job->io->handle->below, tile->box.start,
                              job->io->workspace.image, tile_bytes) == 0);
}

static bool goes_direct(struct job *job, const struct tile *tile, bool whole, bool bridged)
{
    const struct layout *layout = job->layout;
    if (!job->plan.whole_chunks_direct)
        return false;
    if (!layout->filtered)
        return whole || (bridged && history_is_blank(&job->io->dataset->history, &tile->box));

    bool edge = false, finished = tile->solid && !tile->torn;
    for (unsigned d = 0; d < layout->rank; d++) {
        edge |= tile->box.start[d] + tile->box.count[d] > job->io->dims[d];
        finished &= tile->bounds.count[d] ==
                    min_u64(tile->box.count[d], layout->max_dims[d] - tile->box.start[d]);
    }
    if (edge && layout->raw_edges)
        return false;
    bool blank = history_is_blank(&job->io->dataset->history, &tile->box), direct;
    if (job->plan.partial_chunks_direct)
        direct = blank || job->io->dataset->history.regular_chunks || may_replace(job, tile, edge);
    else /* asking for the size would write the chunk out of native's cache */
        direct = finished && (blank || (!job->was_cached && !stored_size(job, tile->box.start)));
    return direct && open_encoder(job);
}

static void store_tile(struct job *job, struct tile *tile)
{
    const struct layout *layout = job->layout;
    tile_survey(tile, job->io->workspace.bitmap);
    bool whole = tile->solid && !tile->torn &&
                 same_coordinates(layout->rank, tile->bounds.count, tile->box.count);
    uint64_t bounds_bytes = volume(layout->rank, tile->bounds.count) * layout->element;
    bool bridged = !tile->solid && job->owns_file &&
                   (layout->filtered || tile->runs * job->plan.bytes_per_run >= bounds_bytes);

    if (goes_direct(job, tile, whole, bridged)) {
        write_chunk(job, tile, whole);
    } else if (tile->solid || bridged) {
        const void *values = bounds_values(job->io, tile, bridged);
        if (values)
            io_write_box(job->io, &tile->bounds, values);
    } else if (job->owns_file) {
        write_as_selection(job->io, tile);
    } else {
        write_run_by_run(job->io, tile);
    }
}

void store_log(struct io *io, const struct log *log, struct store_plan plan)
{
    struct dataset *dataset = io->dataset;
    struct job job = {io, plan, dataset->layout, .was_cached = dataset->history.native_cache};
    job.owns_file = lower_of(io->handle)->native &&
                    (!(dataset->file->restrictions & NO_SIEVING) || job.layout->filtered);
    struct tile tile;
    tiles_open(&job.tiles, log);
    while (tiles_next(&job.tiles, &tile) && tile.box.start[0] < plan.end)
        store_tile(&job, &tile);
    while (job.encoder && write_encoded(&job)) {
    }
    encoder_close(job.encoder);
    history_note_rows(&dataset->history, log->low[0], min_u64(log->high[0], plan.end));
}

void store_exactly(struct io *io, const struct log *log, tile_taker *take, void *context)
{
    struct tiles tiles;
    struct tile tile;
    tiles_open(&tiles, log);
    while (tiles_next(&tiles, &tile)) {
        if (take && take(&tile, context))
            continue;
        tile_survey(&tile, io->workspace.bitmap);
        write_run_by_run(io, &tile);
    }
}
