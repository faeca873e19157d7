#include "mpi/replay.h"

#include "defer/emit.h"
#include "defer/room.h"
#include "mpi/journal.h"

#include <string.h>

size_t replay_least(const struct shared *shared)
{
    return min_u64(journal_size_for(shared->file) / 2, 1 << 20);
}

bool replay_reserve(struct shared *shared)
{
    size_t least = replay_least(shared);
    return shared->replay.capacity >= least ||
           (room_for_bytes(shared->file, buffer_growth(&shared->replay, least)) &&
            buffer_reserve(&shared->replay, least));
}

void replay_trim(struct shared *shared)
{
    buffer_shrink(&shared->replay, replay_least(shared));
}

static size_t capacity_for(const struct dataset *dataset, const struct log *log,
                           const struct piece *piece)
{
    size_t packed = dataset->profile->filtered ? log->values + piece_bytes(piece) : 0;
    return log_capacity_for(log, piece) + packed;
}

bool replay_always_fits(const struct shared *shared, const struct dataset *dataset,
                        const struct piece *piece)
{
    const struct log empty = {piece->rank, piece->element, dataset->profile->tile};
    return capacity_for(dataset, &empty, piece) <= replay_least(shared);
}

void replay_begin(struct replay *replay, struct shared *shared, struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    replay->shared = shared;
    replay->dataset = dataset;
    replay->log = (struct log){profile->rank, profile->element, profile->tile,
                               replay->low,   replay->high,     shared->replay};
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
                            : room_grow(replay->shared->file, &log->buffer, capacity, SIZE_MAX)))
        return false;
    memcpy(log_add(log, piece), piece->values, piece_bytes(piece));
    return true;
}

void replay_write(struct replay *replay)
{
    if (replay->log.pieces)
        replay->runs += emit_exactly(replay->dataset, &replay->log, NULL, NULL);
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
