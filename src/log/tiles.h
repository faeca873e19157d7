/* A log, sorted into tiles. Within a tile the pieces keep their order, so the latest write wins. */
#pragma once

#include "log/log.h"

struct tiles {
    const struct log *log;
    struct box range; /* of the tiles that the log's bounds meet */
    const struct visit *next, *end;
};

struct tile {
    const struct log *log;
    const struct visit *visits, *end;
    uint64_t index;
    struct box box; /* at its full shape, even at the edge of the dataset */

    /* From tile_survey: */
    struct box bounds; /* the smallest box around what was written */
    bool solid;        /* every element of the bounds was written to */
    bool torn;         /* some element was written only in part */
    size_t runs;       /* of written elements, in the bounds's order */
    const uint64_t *written;
};

/* Needs no memory. The log must not change until the last tile has been used. */
void tiles_open(struct tiles *tiles, const struct log *log);

/* Gives the tiles that were written to, in row-major order. */
bool tiles_next(struct tiles *tiles, struct tile *tile);

/* `bitmap` has a bit for each byte of a tile, and is in use until the next survey. */
void tile_survey(struct tile *tile, uint64_t *bitmap);

void tile_paint(const struct tile *tile, const struct box *frame, void *image);

/* The values of `frame` where they already lie in order in the log, or NULL. */
const void *tile_view(const struct tile *tile, const struct box *frame);

/* The written elements of a surveyed tile, as boxes that are each one run in the bounds. */
struct tile_runs {
    size_t index, elements; /* the box's place in an image of the bounds */
    size_t run_end;
    struct box box;
};

/* Start with index, elements and run_end at zero. */
bool tile_next_run(const struct tile *tile, struct tile_runs *runs);
