#include "defer/room.h"

#include "base/memory.h"
#include "codec/encoder.h"
#include "defer/drain.h"
#include "defer/profile.h"
#include "defer/workspace.h"
#include "gpu/staging.h"

enum {
    SLACK = 8 << 10 /* for the allocator's rounding, and for handles opened meanwhile */
};

/* Kept free so that a drain under pressure can still compress. */
static size_t encoder_headroom;

static size_t free_bytes(const struct file *file)
{
    size_t taken = memory_used() + encoder_headroom + SLACK;
    return taken < file->budget ? file->budget - taken : 0;
}

bool room_is_free(const struct file *file, size_t bytes)
{
    return bytes <= free_bytes(file);
}

void room_release(void)
{
    if (anything_pending())
        return;
    workspace_free();
    encoder_trim();
    encoder_headroom = 0;
}

static void drop_finished_rows(struct dataset *dataset)
{
    if (dataset->profile->chunked && dataset->log.pieces)
        drain_finished_rows(dataset, DRAIN_BUDGET);
    log_shrink(&dataset->log);
}

/* Frees a good part of the budget at once, so that the cost of looking is spread thinly. */
static void relieve(const struct file *asking, size_t bytes)
{
    LIST_EACH (in_waiting, &waiting_files)
        LIST_EACH (link, &OWNER(in_waiting, struct file, in_waiting)->pending)
            drop_finished_rows(OWNER(link, struct dataset, in_pending));

    while (anything_pending() && !room_is_free(asking, bytes + asking->budget / 4)) {
        struct file *file = OWNER(waiting_files.next, struct file, in_waiting);
        struct dataset *dataset = OWNER(file->pending.next, struct dataset, in_pending);
        if (dataset->profile->chunked && dataset->log.pieces) {
            uint64_t *noted = &dataset->counters.chunk_row_bytes;
            *noted = max_u64(*noted, dataset->log.last_visits * dataset->profile->tile_bytes);
        }
        drain_dataset(dataset, DRAIN_BUDGET);
    }
    if (!room_is_free(asking, bytes))
        room_release();
    if (!room_is_free(asking, bytes))
        staging_trim();
}

bool room_for_bytes(const struct file *file, size_t bytes)
{
    if (!room_is_free(file, bytes) && bytes < file->budget && !errand_running())
        relieve(file, bytes);
    return room_is_free(file, bytes);
}

static size_t headroom_for(const struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    if (!profile_encodes(profile))
        return 0;
    size_t least = encoder_min_memory(&profile->pipeline, profile->tile_bytes);
    return max_u64(least, min_u64(2 * least * dataset->file->threads, dataset->file->budget / 4));
}

static size_t shortfall(size_t needed, size_t present)
{
    return needed > present ? needed - present : 0;
}

bool room_grow(const struct file *file, struct buffer *buffer, size_t capacity, size_t spare)
{
    size_t growth = buffer_growth(buffer, capacity), available = free_bytes(file);
    return capacity <= buffer->capacity ||
           (growth <= available &&
            buffer_grow(buffer, capacity, min_u64(spare, (available - growth) / 4)));
}

static size_t growth_for(const struct dataset *dataset, const struct piece *piece)
{
    return buffer_growth(&dataset->log.buffer, log_capacity_for(&dataset->log, piece)) +
           workspace_growth(dataset->profile->tile_bytes) +
           shortfall(headroom_for(dataset), encoder_headroom);
}

bool room_for_piece(struct dataset *dataset, const struct piece *piece)
{
    struct log *log = &dataset->log;
    if (log->pieces && log_capacity_for(log, piece) <= log->buffer.capacity)
        return true;

    const struct file *file = dataset->file;
    size_t tile_bytes = dataset->profile->tile_bytes;
    if (piece_stored_size(piece) + tile_bytes + headroom_for(dataset) > file->budget) {
        dataset->counters.chunk_row_bytes = log_tiles_touched(log, piece) * tile_bytes;
        return false;
    }
    /* Making room may drain this very log, and change what is needed. */
    room_for_bytes(file, growth_for(dataset, piece));
    if (!room_is_free(file, growth_for(dataset, piece)) || !workspace_reserve(tile_bytes))
        return false;
    encoder_headroom = max_u64(encoder_headroom, headroom_for(dataset));

    if (!room_grow(file, &log->buffer, log_capacity_for(log, piece), SIZE_MAX))
        return false;
    dataset->counters.peak_memory = max_u64(dataset->counters.peak_memory, log->buffer.capacity);
    return true;
}
