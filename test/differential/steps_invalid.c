/* Calls that native rejects. Each must fail at once, for the same reason, and change nothing. */
#include "steps.h"

void write_wrongly(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    int rank = dataset->rank;
    if (rank == 0 || product(rank, dataset->dims) == 0 || !is_flat(dataset->type))
        return;
    struct box box = any_box(rank, dataset->dims, 16);
    hsize_t count = product(rank, box.count);
    hid_t file = H5Screate_simple(rank, dataset->dims, NULL), memory = select_packed(count).space;
    hid_t type = dataset->type->id;
    unsigned char values[17 * LARGEST_ELEMENT] = {1, 2, 3}, *buffer = values;
    hssize_t offset[MAX_RANK] = {0};
    int axis = (int)below(rank);
    const char *flaw;
    switch (below(8)) {
    case 0:
        flaw = "a selection past the extent";
        box.start[axis] = dataset->dims[axis] - box.count[axis] + 1;
        break;
    case 1:
        flaw = "an offset past the extent";
        offset[axis] = (hssize_t)(dataset->dims[axis] - box.start[axis]);
        break;
    case 2:
        flaw = "an offset before the origin";
        offset[axis] = -(hssize_t)box.start[axis] - 1;
        break;
    case 3:
        flaw = "unequal counts";
        H5Sset_extent_simple(memory, 1, (hsize_t[]){count + 1}, NULL);
        break;
    case 4:
        flaw = "a memory selection past its extent";
        H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[]){1}, NULL, &count, NULL);
        break;
    case 5:
        flaw = "no buffer";
        buffer = NULL;
        break;
    case 6:
        flaw = "a type that does not convert";
        type = any_stranger(dataset->type)->id;
        break;
    default:
        flaw = "a dataspace for a type";
        type = memory;
    }
    H5Sselect_hyperslab(file, H5S_SELECT_SET, box.start, NULL, box.count, NULL);
    H5Soffset_simple(file, offset);
    SAY("write d%d %s+%s with %s", handle->name, tuple(rank, box.start), tuple(rank, box.count),
        flaw);
    CALL(H5Dwrite(handle->id, type, memory, file, H5P_DEFAULT, buffer));
    H5Sclose(memory);
    H5Sclose(file);
}

void resize_wrongly(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    hsize_t max[MAX_RANK];
    if (dataset->rank == 0 || dataset->layout == H5D_VIRTUAL)
        return;
    hid_t space = H5Dget_space(handle->id);
    H5Sget_simple_extent_dims(space, NULL, max);
    H5Sclose(space);
    struct box box = whole_box(dataset);
    int axis = (int)below(dataset->rank);
    box.count[axis] = max[axis] + 1;
    if (max[axis] != H5S_UNLIMITED)
        resize(handle, box.count);
}
