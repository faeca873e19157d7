#include "mpi/hull.h"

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
    for (unsigned axis = 0; axis < HULL_AXES - 1 && axis < rank; axis++) {
        unsigned d = axis ? rank - axis : 0;
        set_axis(&hull, axis, selection->start[d], selection->end[d]);
    }
    uint64_t last[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        last[d] = selection->end[d] - 1;
    set_axis(&hull, HULL_AXES - 1, linear_index(rank, selection->dims, selection->start),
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

bool hull_meets_rows(const struct hull *hull, uint64_t first, uint64_t rows)
{
    struct hull slab = hull_of(NULL);
    set_axis(&slab, 0, first, first + rows);
    return hulls_meet(hull, &slab);
}
