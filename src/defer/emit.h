/* Turning a dataset's log into few, large writes. Use it during an errand. */
#pragma once

#include "defer/io.h"
#include "defer/union.h"
#include "log/tiles.h"

/* Writes the tiles that begin before row `end`. The workspace must be reserved. */
void emit(struct dataset *dataset, uint64_t end, enum drain_reason reason);

/* Returns whether it has taken the tile, to be written elsewhere. */
typedef bool tile_taker(const struct tile *tile, void *context);

/* The same for any log of the dataset's data. It fills no gap and encodes no chunk. `take` may be
 * NULL. Returns how many runs it wrote to the file. */
uint64_t emit_exactly(struct dataset *dataset, const struct log *log, tile_taker *take,
                      void *context);

/* Packs a surveyed tile's written elements into `packed`, which may be the workspace's image, and
 * adds them to a selection. Returns how many, or 0 after a failure. */
uint64_t emit_pack(struct io *io, const struct tile *tile, struct box_union *selection,
                   unsigned char *packed);
