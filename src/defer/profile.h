/* What a dataset is like, learnt once so that the usual write asks the connector below nothing. */
#pragma once

#include "codec/pipeline.h"
#include "defer/dataset.h"

struct profile {
    bool is_virtual;
    bool bufferable;
    enum forward_reason obstacle; /* unless it is bufferable */

    unsigned rank;
    uint64_t *dims; /* as the program sees them, buffered growth included */
    uint64_t *max_dims, *chunk, *tile;
    size_t tile_bytes;

    hid_t type;
    size_t element;
    struct kind *kind; /* owns `type` */

    bool chunked, filtered, raw_edges;
    bool filter_may_go; /* once the program has closed it, without our being told */
    /* Growing filters raw edges, and late allocation takes the extent of the first write. */
    bool growth_keeps_order;
    enum {
        ALLOCATED_EARLY, /* also as it grows */
        ALLOCATION_UNKNOWN,
        ALLOCATED,
        NOT_ALLOCATED
    } allocation; /* of all chunks, on a shared file */
    bool direct;  /* tiles are chunks that may go down as direct chunk writes */
    struct pipeline pipeline;
    hid_t dcpl;         /* kept for src/mpi, if it is filtered and shared */
    size_t cache_bytes; /* see profile_cache_bytes */

    void *fill;       /* one element, or NULL for zeros */
    bool predictable; /* what was never written reads the same before and after allocation */

    /* Nothing outside these rows of the first dimension has ever been written. */
    uint64_t written_from, written_to;
    /* Every chunk went through all its filters, and holds the fill value past the extent. */
    bool regular_chunks;

    uint64_t storage[];
};

/* Learns it if need be. NULL without memory, or if the connector below fails. */
struct profile *profile_of(struct dataset *dataset);

/* The same, where other ranks may be absent: NULL if learning would need them. */
static inline struct profile *profile_of_lone(struct dataset *dataset)
{
    return dataset->file->collective_metadata ? dataset->profile : profile_of(dataset);
}

void profile_free(struct dataset *dataset);

/* Whether we run the dataset's filters ourselves. */
static inline bool profile_encodes(const struct profile *profile)
{
    return profile->direct && profile->filtered;
}

/* The shape of the array that a run in the file lies in. */
static inline const uint64_t *profile_storage(const struct profile *profile)
{
    return profile->chunked ? profile->chunk : profile->dims;
}

/* About how many runs in the file a box takes. `step` is NULL if it has no gaps. */
uint64_t profile_runs(const struct profile *profile, const uint64_t *count, const uint64_t *step);

/* The size of native's cache for the dataset. */
size_t profile_cache_bytes(struct dataset *dataset);

/* Whether an extent is small enough to index. */
bool profile_extent_fits(const struct profile *profile, const uint64_t *dims);

bool profile_shrinks(const struct profile *profile, const uint64_t *dims);

/* After the connector below has been given a new extent. On a shared file the log must be empty. */
void profile_resized(struct dataset *dataset, const uint64_t *dims);

/* Whether nothing was ever written to the box. */
static inline bool profile_is_blank(const struct profile *profile, const struct box *box)
{
    return box->start[0] >= profile->written_to ||
           box->start[0] + box->count[0] <= profile->written_from;
}

void profile_note_rows(struct profile *profile, uint64_t from, uint64_t to);

/* After the dataset may have been changed in a way that we did not follow. */
void profile_distrust(struct dataset *dataset);

extern uint64_t profiles_epoch;

/* Has the extent asked for again before the next write. */
static inline void profile_doubt_extent(struct dataset *dataset)
{
    dataset->epoch = profiles_epoch - 1;
}

/* Both, for every dataset. None may be pending. */
static inline void profiles_distrust(void)
{
    profiles_epoch++;
}
