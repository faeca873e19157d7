#include "selection.h"

#include <string.h>

enum {
    MAX_POINTS = 24
};

struct box any_box(int rank, const hsize_t *dims, hsize_t most)
{
    struct box box = {0};
    for (int i = rank - 1; i >= 0; i--) {
        hsize_t longest = MIN(dims[i], MAX(most, 1));
        box.count[i] = one_in(3) || !longest ? longest : between(1, longest);
        box.start[i] = below(dims[i] - box.count[i] + 1);
        most /= MAX(box.count[i], 1);
    }
    return box;
}

struct box whole_box(const struct dataset *dataset)
{
    struct box box = {0};
    memcpy(box.count, dataset->dims, sizeof box.count);
    return box;
}

static struct selection measured(hid_t space)
{
    return (struct selection){space, H5Sget_select_npoints(space),
                              H5Sget_simple_extent_npoints(space)};
}

static hid_t file_space(const struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    return one_in(2) ? H5Dget_space(handle->id)
                     : H5Screate_simple(dataset->rank, dataset->dims, NULL);
}

static void combine(hid_t space, H5S_seloper_t operation, int rank, const struct box *box)
{
    static const char *const names[] = {"box", "or", "and", "xor", "not", "instead of"};
    static const hsize_t ones[MAX_RANK] = {1, 1, 1, 1};
    bool as_block = one_in(4);
    NOTE("%s %s+%s%s", names[operation], tuple(rank, box->start), tuple(rank, box->count),
         as_block ? " as a block" : "");
    H5Sselect_hyperslab(space, operation, box->start, NULL, as_block ? ones : box->count,
                        as_block ? box->count : NULL);
}

/* Beyond the current extent native writes outside its chunk index, so the box must fit both. */
static bool fits_older_extent(const struct dataset *dataset, const struct box *box)
{
    for (int i = 0; i < dataset->rank; i++)
        if (box->start[i] + box->count[i] > dataset->older[i])
            return false;
    return dataset->layout == H5D_CHUNKED;
}

struct selection select_box(const struct handle *handle, const struct box *box)
{
    const struct dataset *dataset = handle->dataset;
    int rank = dataset->rank;
    if (rank == 0)
        return select_whole(dataset);
    bool stale = one_in(40) && fits_older_extent(dataset, box);
    if (stale)
        NOTE("in the older extent %s", tuple(rank, dataset->older));
    hid_t space = stale ? H5Screate_simple(rank, dataset->older, NULL) : file_space(handle);
    if (!one_in(12)) {
        combine(space, H5S_SELECT_SET, rank, box);
        return measured(space);
    }
    struct box elsewhere = *box;
    hssize_t offset[MAX_RANK];
    for (int i = 0; i < rank; i++) {
        elsewhere.start[i] = below(dataset->dims[i] - box->count[i] + 1);
        offset[i] = (hssize_t)(box->start[i] - elsewhere.start[i]);
    }
    combine(space, H5S_SELECT_SET, rank, &elsewhere);
    NOTE("offset by %s", tuple(rank, (hsize_t *)offset));
    H5Soffset_simple(space, offset);
    return measured(space);
}

static void select_strided(hid_t space, const struct dataset *dataset, hsize_t most)
{
    int rank = dataset->rank;
    struct box bounds = any_box(rank, dataset->dims, 4 * most);
    hsize_t stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    for (int i = 0; i < rank; i++) {
        hsize_t longest = MAX(bounds.count[i] / 2, 1);
        block[i] = one_in(3) ? 1 : between(1, one_in(2) ? longest : MIN(longest, 3));
        stride[i] = block[i] + below(4);
        count[i] = (bounds.count[i] - block[i]) / stride[i] + 1;
    }
    NOTE("start %s stride %s count %s block %s", tuple(rank, bounds.start), tuple(rank, stride),
         tuple(rank, count), tuple(rank, block));
    H5Sselect_hyperslab(space, H5S_SELECT_SET, bounds.start, stride, count, block);
}

static void select_combination(hid_t space, const struct dataset *dataset, hsize_t most)
{
    static const H5S_seloper_t operations[] = {H5S_SELECT_OR, H5S_SELECT_OR, H5S_SELECT_OR,
                                               H5S_SELECT_XOR, H5S_SELECT_NOTB};
    for (int i = 0, boxes = (int)between(2, 4); i < boxes; i++) {
        struct box box = any_box(dataset->rank, dataset->dims, most / 2);
        combine(space, i ? ONE_OF(operations) : H5S_SELECT_SET, dataset->rank, &box);
    }
}

static void select_points(hid_t space, const struct dataset *dataset, hsize_t most)
{
    size_t rank = dataset->rank;
    hsize_t points[MAX_POINTS * MAX_RANK], total = product(dataset->rank, dataset->dims);
    size_t count =
        is_flat(dataset->type) ? between(1, MIN(most, MAX_POINTS)) : 1; /* a duplicate leaks */
    /* Native takes as many points as there are elements for a full overwrite, and skips the fill.
     */
    count -= count == total && total > 1;
    for (size_t i = 0; i < count; i++) {
        size_t twin = one_in(5) ? below(i + 1) : i;
        for (size_t j = 0; j < rank; j++)
            points[i * rank + j] = twin < i ? points[twin * rank + j] : below(dataset->dims[j]);
        NOTE("point %s", tuple(dataset->rank, &points[i * rank]));
    }
    H5Sselect_elements(space, H5S_SELECT_SET, count, points);
}

/* Any offset that keeps the selection inside the extent. */
static void shift(hid_t space, const struct dataset *dataset)
{
    hsize_t low[MAX_RANK], high[MAX_RANK];
    hssize_t offset[MAX_RANK];
    if (H5Sget_select_npoints(space) == 0 || H5Sget_select_bounds(space, low, high) < 0)
        return;
    for (int i = 0; i < dataset->rank; i++)
        offset[i] = (hssize_t)(below(dataset->dims[i] - (high[i] - low[i])) - low[i]);
    NOTE("offset by %s", tuple(dataset->rank, (hsize_t *)offset));
    H5Soffset_simple(space, offset);
}

struct selection select_anything(const struct handle *handle, hsize_t most)
{
    const struct dataset *dataset = handle->dataset;
    unsigned kind = below(32);
    if (kind < 12 || dataset->rank == 0 || product(dataset->rank, dataset->dims) == 0) {
        struct box box = any_box(dataset->rank, dataset->dims, most);
        return select_box(handle, &box);
    }
    hid_t space = file_space(handle);
    if (kind < 19) {
        select_strided(space, dataset, most);
    } else if (kind < 24) {
        select_combination(space, dataset, most);
    } else if (kind < 31 && dataset->layout != H5D_VIRTUAL) {
        select_points(space, dataset, MAX(most, 1));
    } else {
        NOTE("nothing");
        H5Sselect_none(space);
    }
    if (one_in(8))
        shift(space, dataset);
    return measured(space);
}

struct selection select_whole(const struct dataset *dataset)
{
    hsize_t total = product(dataset->rank, dataset->dims);
    bool real = one_in(2);
    NOTE("all of %s%s", tuple(dataset->rank, dataset->dims), real ? "" : " as H5S_ALL");
    hid_t space = real ? H5Screate_simple(dataset->rank, dataset->dims, NULL) : H5S_ALL;
    return (struct selection){space, total, total};
}

struct selection select_packed(hsize_t count)
{
    return (struct selection){H5Screate_simple(1, &count, NULL), count, count};
}

/* The shape of the file selection's bounds, alone or inside a border of ghost cells. */
static struct selection select_same_shape(struct selection file)
{
    hsize_t low[MAX_RANK], high[MAX_RANK], dims[MAX_RANK];
    int rank = H5Sget_simple_extent_ndims(file.space);
    struct box box = {0};
    hsize_t border = file.selected < 4096 && one_in(2);
    H5Sget_select_bounds(file.space, low, high);
    for (int i = 0; i < rank; i++) {
        box.start[i] = border;
        box.count[i] = high[i] - low[i] + 1;
        dims[i] = box.count[i] + 2 * border;
    }
    if (rank == 0 || product(rank, box.count) != file.selected)
        return select_packed(file.selected);
    NOTE("memory: %s", tuple(rank, dims));
    hid_t space = H5Screate_simple(rank, dims, NULL);
    if (border)
        combine(space, H5S_SELECT_SET, rank, &box);
    return measured(space);
}

static struct selection select_scattered(hsize_t count, bool allow_offset)
{
    hsize_t start = below(3), stride = between(1, 3), points[MAX_POINTS];
    hid_t space = select_packed(2 + count * stride).space;
    if (count <= MAX_POINTS && one_in(2)) {
        NOTE("memory: points, backwards by %d", (int)stride);
        for (hsize_t i = 0; i < count; i++)
            points[i] = start + (count - 1 - i) * stride;
        H5Sselect_elements(space, H5S_SELECT_SET, count, points);
        return measured(space);
    }
    hssize_t offset = allow_offset ? (hssize_t)below(3) - (hssize_t)start : 0;
    NOTE("memory: start %d stride %d offset %d", (int)start, (int)stride, (int)offset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, NULL);
    H5Soffset_simple(space, &offset);
    return measured(space);
}

struct selection select_memory(const struct dataset *dataset, struct selection file,
                               bool allow_block)
{
    unsigned kind = below(16);
    if (kind < 2 && file.extent <= MAX(2 * file.selected, 2048)) {
        NOTE("memory: H5S_ALL");
        return (struct selection){H5S_ALL, file.selected, file.extent};
    }
    if (file.selected == 0)
        return select_packed(0);
    if (kind < 4 && allow_block) {
        NOTE("memory: H5S_BLOCK");
        return (struct selection){H5S_BLOCK, file.selected, file.selected};
    }
    /* Native applies a memory offset twice when it maps a block to several chunks. */
    if (kind < 7)
        return select_scattered(file.selected, dataset->layout == H5D_CONTIGUOUS);
    if (kind < 12 && file.space != H5S_ALL)
        return select_same_shape(file);
    if (kind == 12 && file.selected == 1) {
        NOTE("memory: scalar");
        return measured(H5Screate(H5S_SCALAR));
    }
    return select_packed(file.selected);
}

void selection_close(struct selection selection)
{
    if (selection.space != H5S_ALL && selection.space != H5S_BLOCK)
        H5Sclose(selection.space);
}
