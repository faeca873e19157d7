#include "log/log.h"

#include "log/grid.h"

#include <assert.h>
#include <string.h>

/* The visits, and as many again for sorting them. */
enum {
    VISIT_COST = 2 * sizeof(struct visit)
};

uint64_t log_tiles_touched(const struct log *log, const struct piece *piece)
{
    uint64_t tiles = 1;
    for (unsigned d = 0; d < log->rank; d++)
        if (piece->count[d] > 1)
            tiles *= min_u64(piece->count[d],
                             grid_span(piece->start[d], piece_end(piece, d), log->tile[d]));
    return tiles;
}

size_t log_capacity_for(const struct log *log, const struct piece *piece)
{
    return log->used + piece_stored_size(piece) +
           (log->visits + log_tiles_touched(log, piece)) * VISIT_COST;
}

size_t log_load(const struct log *log, size_t offset, struct piece *piece)
{
    piece->rank = log->rank;
    piece->element = log->element;
    piece_load(piece, log->buffer.bytes + offset);
    return offset + piece_stored_size(piece);
}

/* Makes the stored piece at `last` the newest. */
static void account_for(struct log *log, const struct piece *piece)
{
    log->used = log->last + piece_stored_size(piece);
    log->last_visits = log_tiles_touched(log, piece);
    log->visits += log->last_visits;
    log->values += piece_bytes(piece);
    log->has_fields |= piece->n_fields > 0;
    for (unsigned d = 0; d < log->rank; d++) {
        log->low[d] = log->pieces ? min_u64(log->low[d], piece->start[d]) : piece->start[d];
        log->high[d] = max_u64(log->pieces ? log->high[d] : 0, piece_end(piece, d));
    }
    log->pieces++;
}

/* Where the values go if the piece repeats the newest one, or follows it in row-major order. */
static unsigned char *merge(struct log *log, const struct piece *piece)
{
    struct piece last = {.rank = log->rank, .element = log->element};
    piece_load(&last, log->buffer.bytes + log->last);
    if (last.step || piece->step || last.n_fields != piece->n_fields ||
        (last.n_fields &&
         memcmp(last.fields, piece->fields, last.n_fields * sizeof *last.fields) != 0))
        return NULL;

    unsigned d = 0, rank = log->rank;
    while (d + 1 < rank && last.start[d] == piece->start[d] && last.count[d] == 1 &&
           piece->count[d] == 1)
        d++;
    if (!same_coordinates(rank - d - 1, last.start + d + 1, piece->start + d + 1) ||
        !same_coordinates(rank - d - 1, last.count + d + 1, piece->count + d + 1))
        return NULL;
    unsigned char *values = (unsigned char *)last.values;
    if (last.start[d] == piece->start[d] && last.count[d] == piece->count[d])
        return values;
    if (last.start[d] + last.count[d] != piece->start[d])
        return NULL;

    values += piece_bytes(&last);
    log->values -= piece_bytes(&last);
    ((uint64_t *)last.count)[d] += piece->count[d];
    log->visits -= log->last_visits;
    account_for(log, &last);
    log->pieces--;
    return values;
}

static unsigned char *append(struct log *log, const struct piece *piece)
{
    log->last = log->used;
    account_for(log, piece);
    return piece_store(piece, log->buffer.bytes + log->last);
}

unsigned char *log_add(struct log *log, const struct piece *piece)
{
    assert(log_capacity_for(log, piece) <= log->buffer.capacity);
    unsigned char *values = log->pieces ? merge(log, piece) : NULL;
    return values ? values : append(log, piece);
}

bool log_meets(const struct log *log, const uint64_t *low, const uint64_t *high)
{
    for (unsigned d = 0; d < log->rank && log->pieces; d++)
        if (high[d] <= log->low[d] || low[d] >= log->high[d])
            return false;
    return log->pieces > 0;
}

void log_empty(struct log *log)
{
    log->used = log->last = log->pieces = log->values = log->visits = 0;
    log->has_fields = false;
}

void log_drop_below(struct log *log, uint64_t row)
{
    if (!log->pieces || row <= log->low[0])
        return;
    size_t end = row < log->high[0] ? log->used : 0;
    log_empty(log);
    for (size_t offset = 0, next; offset < end; offset = next) {
        struct piece piece;
        next = log_load(log, offset, &piece);
        if (piece_end(&piece, 0) <= row)
            continue;

        size_t header = (size_t)(piece.values - (log->buffer.bytes + offset));
        size_t row_bytes = piece_bytes(&piece) / piece.count[0];
        uint64_t step = piece_step(&piece, 0);
        uint64_t cut = row > piece.start[0] ? (row - piece.start[0] - 1) / step + 1 : 0;
        ((uint64_t *)piece.start)[0] += cut * step;
        ((uint64_t *)piece.count)[0] -= cut;
        size_t kept = piece.count[0] * row_bytes;

        log->last = log->used;
        memmove(log->buffer.bytes + log->last, log->buffer.bytes + offset, header);
        memmove(log->buffer.bytes + log->last + header, piece.values + cut * row_bytes, kept);
        log_load(log, log->last, &piece);
        account_for(log, &piece);
    }
}

void log_shrink(struct log *log)
{
    if (log->pieces)
        buffer_shrink(&log->buffer, log->used + log->visits * VISIT_COST);
    else
        buffer_free(&log->buffer);
}

void log_clear(struct log *log)
{
    log_empty(log);
    buffer_free(&log->buffer);
}

void log_move(struct log *to, struct log *from)
{
    uint64_t *low = to->low, *high = to->high;
    buffer_free(&to->buffer);
    *to = *from;
    copy_coordinates(from->rank, to->low = low, from->low);
    copy_coordinates(from->rank, to->high = high, from->high);
    from->buffer = (struct buffer){0};
    log_empty(from);
}

void log_check(const struct log *log)
{
#ifndef NDEBUG
    uint64_t low[MAX_RANK], high[MAX_RANK];
    struct log seen = {log->rank, log->element, log->tile, low, high, .buffer = log->buffer};
    while (seen.used < log->used) {
        struct piece piece;
        log_load(log, seen.last = seen.used, &piece);
        account_for(&seen, &piece);
    }
    assert(seen.used == log->used && seen.pieces == log->pieces && seen.last == log->last);
    assert(!log->pieces || (same_coordinates(log->rank, low, log->low) &&
                            same_coordinates(log->rank, high, log->high)));
    assert(seen.visits == log->visits && seen.values == log->values);
    assert(log->used + log->visits * VISIT_COST <= log->buffer.capacity);
#endif
    (void)log;
}
