/* One dataset's buffered writes, in the order that they were made.
 *
 * Invariants, which log_check asserts:
 * 1. The first `used` bytes are `pieces` stored pieces, and the newest begins at `last`.
 * 2. `low` and `high` bound them exactly.
 * 3. They touch `visits` tiles in all, and the buffer has room behind them to sort those visits,
 *    so that writing a log out never needs memory. */
#pragma once

#include "base/buffer.h"
#include "log/piece.h"

struct log {
    unsigned rank;
    size_t element;
    const uint64_t *tile; /* the shape of the tiles; it may change only while the log is empty */
    uint64_t *low, *high; /* `rank` each, from the owner; high is one past the end */
    struct buffer buffer;
    size_t used, last, pieces;
    uint64_t values; /* their bytes, in all pieces */
    uint64_t visits, last_visits;
    bool has_fields;
};

/* A piece in a tile. */
struct visit {
    uint64_t tile, piece;
};

uint64_t log_tiles_touched(const struct log *log, const struct piece *piece);

/* The capacity that the buffer must have before this piece is added. */
size_t log_capacity_for(const struct log *log, const struct piece *piece);

/* Adds a piece, as part of the one before if it continues or repeats it. Returns where its values
 * go; the caller copies them. */
unsigned char *log_add(struct log *log, const struct piece *piece);

/* Returns the offset of the next piece. */
size_t log_load(const struct log *log, size_t offset, struct piece *piece);

/* Whether the log's bounds meet those from `low` to one before `high`. */
bool log_meets(const struct log *log, const uint64_t *low, const uint64_t *high);

/* Forgets every element whose first coordinate is below `row`, and keeps the buffer. */
void log_drop_below(struct log *log, uint64_t row);

/* Gives back the capacity that the log does not need. */
void log_shrink(struct log *log);

/* Forgets everything, and keeps the buffer. */
void log_empty(struct log *log);

/* Forgets everything and frees the buffer. */
void log_clear(struct log *log);

/* Hands over the pieces and their buffer. `to` loses its own, and keeps its `low` and `high`. */
void log_move(struct log *to, struct log *from);

void log_check(const struct log *log);
