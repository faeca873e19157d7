#include "mpi/footprint.h"

#include <inttypes.h>

enum {
    LINEAR = FOOTPRINT_AXES - 1
};

static void set_axis(struct footprint *footprint, unsigned axis, uint64_t low, uint64_t high)
{
    footprint->flipped_low[axis] = INT64_MAX - (int64_t)low;
    footprint->high[axis] = (int64_t)high;
}

struct footprint footprint_of(const struct selection *selection)
{
    struct footprint footprint;
    for (unsigned axis = 0; axis < FOOTPRINT_AXES; axis++)
        set_axis(&footprint, axis, 0, INT64_MAX);
    if (!selection)
        return footprint;

    unsigned rank = selection->rank;
    for (unsigned axis = 0; axis < LINEAR && axis < rank; axis++) {
        unsigned d = axis ? rank - axis : 0;
        set_axis(&footprint, axis, selection->start[d], selection->end[d]);
    }
    uint64_t last[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        last[d] = selection->end[d] - 1;
    set_axis(&footprint, LINEAR, linear_index(rank, selection->dims, selection->start),
             linear_index(rank, selection->dims, last) + 1);
    return footprint;
}

void footprint_add(struct footprint *footprint, const struct footprint *other)
{
    for (unsigned axis = 0; axis < FOOTPRINT_AXES; axis++) {
        footprint->flipped_low[axis] =
            max_u64(footprint->flipped_low[axis], other->flipped_low[axis]);
        footprint->high[axis] = max_u64(footprint->high[axis], other->high[axis]);
    }
}

bool footprints_meet(const struct footprint *a, const struct footprint *b)
{
    for (unsigned axis = 0; axis < FOOTPRINT_AXES; axis++)
        if (a->high[axis] <= INT64_MAX - b->flipped_low[axis] ||
            b->high[axis] <= INT64_MAX - a->flipped_low[axis])
            return false;
    return true;
}

void spacing_add(struct spacing *spacing, const struct footprint *footprint)
{
    int64_t low = INT64_MAX - footprint->flipped_low[LINEAR], width = footprint->high[LINEAR] - low;
    if (width <= 0)
        return;
    if (!spacing->width)
        spacing->origin = low;
    if (width > spacing->width)
        spacing->width = width;
    /* The greatest common divisor of the distances. */
    for (int64_t rest = imaxabs(low - spacing->origin), divisor; rest; spacing->period = divisor) {
        divisor = rest;
        rest = spacing->period % divisor;
    }
}

bool spacing_meets(const struct spacing *spacing, const struct footprint *footprint)
{
    if (!spacing->period)
        return true;
    int64_t low = INT64_MAX - footprint->flipped_low[LINEAR];
    int64_t phase = (low - spacing->origin) % spacing->period;
    if (phase < 0)
        phase += spacing->period;
    return phase < spacing->width || footprint->high[LINEAR] - low > spacing->period - phase;
}
