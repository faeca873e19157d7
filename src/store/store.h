/* Turning a log into few, large writes. Nothing here decides when, closes a handle or frees a
 * dataset. A failure ends up in `io`, and the other tiles are still written. */
#pragma once

#include "log/tiles.h"
#include "request/union.h"
#include "store/io.h"

struct store_plan {
    uint64_t end; /* of the rows: it takes the tiles that begin before */
    /* Which chunks go past native's cache, where the layout allows that. */
    bool whole_chunks_direct, partial_chunks_direct;
    uint64_t bytes_per_run; /* a tile whose runs lie closer is read, patched and written */
};

void store_log(struct io *io, const struct log *log, struct store_plan plan);

/* Returns whether it has taken the tile, to be written elsewhere. */
typedef bool tile_taker(const struct tile *tile, void *context);

/* Fills no gap and encodes no chunk. `take` may be NULL. */
void store_exactly(struct io *io, const struct log *log, tile_taker *take, void *context);

/* Packs a surveyed tile's written elements into `packed`, which may be the workspace's image, and
 * adds them to a selection. Returns how many, or 0 after a failure. */
uint64_t store_pack(struct io *io, const struct tile *tile, struct box_union *selection,
                    unsigned char *packed);
