#include "request/union.h"

void union_begin(struct box_union *all, unsigned rank, const uint64_t *dims)
{
    all->rank = rank;
    all->dims = dims;
    all->failed = false;
    all->repeats = all->parts = all->depth = 0;
}

static void join_top_two(struct box_union *all)
{
    hid_t top = all->spaces[--all->depth];
    all->failed |= h5.H5Smodify_select(all->spaces[all->depth - 1], H5S_SELECT_OR, top) < 0;
    h5.H5Sclose(top);
}

static void finish_pattern(struct box_union *all)
{
    if (!all->repeats)
        return;
    uint64_t stride[MAX_RANK], count[MAX_RANK];
    for (unsigned d = 0; d < all->rank; d++) {
        bool repeating = all->repeats > 1 && d == all->along;
        stride[d] = repeating ? all->stride : 1;
        count[d] = repeating ? all->repeats : 1;
    }
    hid_t space = all->spaces[all->depth++] = h5.H5Screate_simple((int)all->rank, all->dims, NULL);
    all->failed |= h5.H5Sselect_hyperslab(space, H5S_SELECT_SET, all->first.start, stride, count,
                                          all->first.count) < 0;
    for (uint64_t carry = ++all->parts; carry % 2 == 0; carry /= 2)
        join_top_two(all);
}

static bool continue_pattern(struct box_union *all, const struct box *box)
{
    if (!all->repeats || !same_coordinates(all->rank, box->count, all->first.count))
        return false;
    unsigned along = all->rank;
    for (unsigned d = 0; d < all->rank; d++)
        if (box->start[d] != all->first.start[d]) {
            if (along < all->rank)
                return false;
            along = d;
        }
    if (along == all->rank)
        return false;
    uint64_t distance = box->start[along] - all->first.start[along];
    if (all->repeats == 1) {
        all->along = along;
        all->stride = distance;
    }
    if (along != all->along || distance != all->repeats * all->stride)
        return false;
    all->repeats++;
    return true;
}

void union_add(struct box_union *all, const struct box *box)
{
    if (continue_pattern(all, box))
        return;
    finish_pattern(all);
    copy_coordinates(all->rank, all->first.start, box->start);
    copy_coordinates(all->rank, all->first.count, box->count);
    all->repeats = 1;
}

unsigned union_shape(const struct box_union *all, uint64_t elements, uint64_t *shape)
{
    shape[0] = elements;
    if (all->parts || !all->repeats)
        return 1;
    copy_coordinates(all->rank, shape, all->first.count);
    if (all->repeats > 1)
        shape[all->along] *= all->repeats;
    return all->rank;
}

hid_t union_finish(struct box_union *all)
{
    finish_pattern(all);
    if (!all->depth) {
        all->spaces[all->depth++] = h5.H5Screate_simple((int)all->rank, all->dims, NULL);
        all->failed |= h5.H5Sselect_none(all->spaces[0]) < 0;
    }
    while (all->depth > 1)
        join_top_two(all);
    if (!all->failed)
        return all->spaces[0];
    h5.H5Sclose(all->spaces[0]);
    return H5I_INVALID_HID;
}
