#include "mpi/hull.h"

#include <inttypes.h>

enum {
    LINEAR = HULL_AXES - 1
};

static void set_axis(struct hull *hull, unsigned axis, uint64_t low, uint64_t high)
{
    hull->flipped_low[axis] = INT64_MAX - (int64_t)low;
    hull->high[axis] = (int64_t)high;
}

struct hull hull_of(const struct selection *selection)
{
    struct hull hull;
    for (unsigned axis = 0; axis < HULL_AXES; axis++)
        set_axis(&hull, axis, 0, INT64_MAX);
    if (!selection)
        return hull;

    unsigned rank = selection->rank;
    for (unsigned axis = 0; axis < LINEAR && axis < rank; axis++) {
        unsigned d = axis ? rank - axis : 0;
        set_axis(&hull, axis, selection->start[d], selection->end[d]);
    }
    uint64_t last[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        last[d] = selection->end[d] - 1;
    set_axis(&hull, LINEAR, linear_index(rank, selection->dims, selection->start),
             linear_index(rank, selection->dims, last) + 1);
    return hull;
}

void hull_add(struct hull *hull, const struct hull *other)
{
    for (unsigned axis = 0; axis < HULL_AXES; axis++) {
        if (other->flipped_low[axis] > hull->flipped_low[axis])
            hull->flipped_low[axis] = other->flipped_low[axis];
        if (other->high[axis] > hull->high[axis])
            hull->high[axis] = other->high[axis];
    }
}

bool hulls_meet(const struct hull *a, const struct hull *b)
{
    for (unsigned axis = 0; axis < HULL_AXES; axis++)
        if (a->high[axis] <= INT64_MAX - b->flipped_low[axis] ||
            b->high[axis] <= INT64_MAX - a->flipped_low[axis])
            return false;
    return true;
}

void rhythm_add(struct rhythm *rhythm, const struct hull *hull)
{
    int64_t low = INT64_MAX - hull->flipped_low[LINEAR], width = hull->high[LINEAR] - low;
    if (width <= 0)
        return;
    if (!rhythm->width)
        rhythm->origin = low;
    if (width > rhythm->width)
        rhythm->width = width;
    /* The greatest common divisor of the distances. */
    for (int64_t rest = imaxabs(low - rhythm->origin), divisor; rest; rhythm->period = divisor) {
        divisor = rest;
        rest = rhythm->period % divisor;
    }
}

bool rhythm_meets(const struct rhythm *rhythm, const struct hull *hull)
{
    if (!rhythm->period)
        return true;
    int64_t low = INT64_MAX - hull->flipped_low[LINEAR];
    int64_t phase = (low - rhythm->origin) % rhythm->period;
    if (phase < 0)
        phase += rhythm->period;
    return phase < rhythm->width || hull->high[LINEAR] - low > rhythm->period - phase;
}
