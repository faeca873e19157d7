/* What is fixed about a dataset, learnt once so that the usual write asks the connector below
 * nothing. */
#pragma once

#include "codec/pipeline.h"
#include "log/grid.h"
#include "object/file_type.h"

struct layout {
    bool is_virtual;
    bool bufferable;
    enum forward_reason obstacle; /* unless it is bufferable */

    unsigned rank;
    uint64_t *max_dims, *chunk, *tile;
    size_t tile_bytes;

    hid_t type;
    size_t element;
    struct file_type *file_type; /* owns `type` */

    bool chunked, filtered, raw_edges, allocates_early;
    bool filter_may_go; /* once the program has closed it, without our being told */
    /* Growing filters raw edges, and late allocation takes the extent of the first write. */
    bool growth_keeps_order;
    bool direct; /* tiles are chunks that may go down as direct chunk writes */
    struct pipeline pipeline;

    void *fill;       /* one element, or NULL for zeros */
    bool predictable; /* what was never written reads the same before and after allocation */

    uint64_t storage[]; /* it starts with three arrays for the dataset: its extent, and two spare */
};

/* NULL without memory, or if the connector below fails. */
struct layout *layout_learn(const struct handle *handle, bool default_dcpl);
void layout_free(struct layout *layout);

/* Tiles that are slabs of the whole dataset may follow its extent, while nothing is logged. */
void layout_choose_tiles(struct layout *layout, const struct file *file, const uint64_t *dims);

/* Whether an extent is small enough to index. */
bool layout_extent_fits(const struct layout *layout, const uint64_t *dims);

/* Whether we run the dataset's filters ourselves. */
static inline bool layout_encodes(const struct layout *layout)
{
    return layout->direct && layout->filtered;
}

/* The bytes of the chunks that bounds meet, as far as the extent can ever reach. */
static inline uint64_t layout_bytes_touched(const struct layout *layout, const uint64_t *start,
                                            const uint64_t *end)
{
    uint64_t bytes = layout->element;
    for (unsigned d = 0; d < layout->rank; d++)
        bytes *= min_u64(grid_round_up(end[d], layout->chunk[d]), layout->max_dims[d]) -
                 (start[d] - start[d] % layout->chunk[d]);
    return bytes;
}
