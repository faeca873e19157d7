#include "mpi/replay.h"

#include "buffer/budget.h"

#include <string.h>

static size_t replay_least(const struct shared *shared)
{
    return min_u64(journal_size_for(shared->file) / 2, 1 << 20);
}

bool replay_reserve(struct shared *shared)
{
    size_t least = replay_least(shared);
    return shared->replay.capacity >= least ||
           (budget_make_room(shared->file, buffer_growth(&shared->replay, least)) &&
            buffer_reserve(&shared->replay, least));
}

void replay_trim(struct shared *shared)
{
    buffer_shrink(&shared->replay, replay_least(shared));
}

static size_t capacity_for(const struct dataset *dataset, const struct log *log,
                           const struct piece *piece)
{
    size_t packed = dataset->layout->filtered ? log->values + piece_bytes(piece) : 0;
    return log_capacity_for(log, piece) + packed;
}

bool replay_always_fits(const struct shared *shared, const struct dataset *dataset,
                        const struct piece *piece)
{
    const struct log empty = {piece->rank, piece->element, dataset->layout->tile};
    return capacity_for(dataset, &empty, piece) <= replay_least(shared);
}

void replay_begin(struct replay *replay, struct shared *shared, struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    replay->shared = shared;
    replay->dataset = dataset;
    replay->log = (struct log){layout->rank, layout->element, layout->tile,
                               replay->low,  replay->high,    shared->replay};
    replay->unbounded = false;
    replay->runs = 0;
}

void replay_end(struct replay *replay)
{
    replay->shared->replay = replay->log.buffer;
}

bool replay_try(struct replay *replay, const struct piece *piece)
{
    struct log *log = &replay->log;
    size_t capacity = capacity_for(replay->dataset, log, piece);
    if (capacity > log->buffer.capacity &&
        !(replay->unbounded ? buffer_grow(&log->buffer, capacity, capacity)
                            : budget_grow(replay->shared->file, &log->buffer, capacity, SIZE_MAX)))
        return false;
    memcpy(log_add(log, piece), piece->values, piece_bytes(piece));
    return true;
}

uint64_t replay_store(struct dataset *dataset, const struct log *log, tile_taker *take,
                      void *context)
{
    if (!log->pieces)
        return 0;
    struct io io;
    if (io_open(&io, dataset))
        store_exactly(&io, log, take, context);
    if (io_close(&io) < 0)
        dataset_fail(dataset);
    return io.runs;
}

void replay_write(struct replay *replay)
{
    replay->runs += replay_store(replay->dataset, &replay->log, NULL, NULL);
    log_empty(&replay->log);
}

void replay_add(struct replay *replay, const struct piece *piece)
{
    while (!replay_try(replay, piece))
        replay_write(replay);
}

unsigned char *replay_packing_room(const struct replay *replay)
{
    return replay->log.buffer.bytes + replay->log.buffer.capacity - replay->log.values;
}
