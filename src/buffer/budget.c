#include "buffer/budget.h"

#include "base/memory.h"
#include "buffer/drain.h"
#include "codec/encoder.h"
#include "store/workspace.h"

enum {
    SLACK = 8 << 10 /* for the allocator's rounding, and for handles opened meanwhile */
};

/* Kept free so that a drain under pressure can still compress. */
static size_t encoder_headroom;

void (*budget_last_resort)(void);

static size_t free_bytes(const struct file *file)
{
    size_t taken = memory_used() + encoder_headroom + SLACK;
    return taken < file->budget ? file->budget - taken : 0;
}

bool budget_has_room(const struct file *file, size_t bytes)
{
    return bytes <= free_bytes(file);
}

void budget_trim(void)
{
    if (anything_pending())
        return;
    workspace_trim();
    encoder_trim();
    encoder_headroom = 0;
}

static void drop_finished_rows(struct file *file)
{
    struct drain drain = drain_begin(file);
    EACH_DATASET (dataset, &file->pending, in_pending) {
        if (dataset->layout->chunked)
            drain_finished_rows(dataset, DRAIN_BUDGET);
        log_shrink(&dataset->log);
    }
    drain_end(drain);
}

static struct dataset *longest_waiting(const struct file *asking)
{
    LIST_EACH (in_waiting, &waiting_files) {
        struct file *file = OWNER(in_waiting, struct file, in_waiting);
        if (drain_is_harmless(file, asking))
            LIST_EACH (link, &file->pending)
                if (!dataset_is_locked(OWNER(link, struct dataset, in_pending)))
                    return OWNER(link, struct dataset, in_pending);
    }
    return NULL;
}

/* Frees a good part of the budget at once, so that the cost of looking is spread thinly. */
static void relieve(const struct file *asking, size_t bytes)
{
    if (anything_pending())
        EACH_FILE (file)
            if (!list_empty(&file->pending) && drain_is_harmless(file, asking))
                drop_finished_rows(file);

    struct dataset *dataset;
    while (!budget_has_room(asking, bytes + asking->budget / 4) &&
           (dataset = longest_waiting(asking))) {
        if (dataset->layout->chunked && dataset->log.pieces) {
            uint64_t *noted = &dataset->counters.chunk_row_bytes;
            *noted = max_u64(*noted, dataset->log.last_visits * dataset->layout->tile_bytes);
        }
        drain_dataset(dataset, DRAIN_BUDGET);
    }
    if (!budget_has_room(asking, bytes))
        budget_trim();
    if (!budget_has_room(asking, bytes) && budget_last_resort)
        budget_last_resort();
}

/* A call from inside one of these drains starts no more: drivers that write to each other's files
 * could keep them going. */
bool budget_make_room(const struct file *file, size_t bytes)
{
    static bool relieving;
    if (!budget_has_room(file, bytes) && bytes < file->budget && !relieving) {
        relieving = true;
        relieve(file, bytes);
        relieving = false;
    }
    return budget_has_room(file, bytes);
}

static size_t headroom_for(const struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    if (!layout_encodes(layout))
        return 0;
    size_t least = encoder_min_memory(&layout->pipeline, layout->tile_bytes);
    return max_u64(least, min_u64(2 * least * dataset->file->threads, dataset->file->budget / 4));
}

bool budget_grow(const struct file *file, struct buffer *buffer, size_t capacity, size_t spare)
{
    size_t growth = buffer_growth(buffer, capacity), available = free_bytes(file);
    return capacity <= buffer->capacity ||
           (growth <= available &&
            buffer_grow(buffer, capacity, min_u64(spare, (available - growth) / 4)));
}

static size_t growth_for(const struct dataset *dataset, const struct piece *piece)
{
    return buffer_growth(&dataset->log.buffer, log_capacity_for(&dataset->log, piece)) +
           workspace_growth(dataset->layout->tile_bytes) +
           max_u64(headroom_for(dataset), encoder_headroom) - encoder_headroom;
}

bool budget_reserve_piece(struct dataset *dataset, const struct piece *piece)
{
    struct log *log = &dataset->log;
    if (log->pieces && log_capacity_for(log, piece) <= log->buffer.capacity)
        return true;

    /* It cannot be forwarded, and is written in a moment. */
    if (dataset->state == DRAINING)
        return buffer_grow(&log->buffer, log_capacity_for(log, piece), SIZE_MAX);

    const struct file *file = dataset->file;
    size_t tile_bytes = dataset->layout->tile_bytes;
    if (piece_stored_size(piece) + tile_bytes + headroom_for(dataset) > file->budget) {
        dataset->counters.chunk_row_bytes = log_tiles_touched(log, piece) * tile_bytes;
        return false;
    }
    /* Making room may drain this very log, and change what is needed. */
    budget_make_room(file, growth_for(dataset, piece));
    if (!budget_has_room(file, growth_for(dataset, piece)) || !workspace_reserve(tile_bytes))
        return false;
    encoder_headroom = max_u64(encoder_headroom, headroom_for(dataset));

    if (!budget_grow(file, &log->buffer, log_capacity_for(log, piece), SIZE_MAX))
        return false;
    dataset->counters.peak_memory = max_u64(dataset->counters.peak_memory, log->buffer.capacity);
    return true;
}
