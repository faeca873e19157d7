#include "request/selection.h"

#include "host/errors.h"
#include "log/lattice.h"

enum {
    SHORT_BLOCK = 16,
    SAMPLE_POINTS = 16
};

void selection_all(struct selection *selection, unsigned rank, const uint64_t *dims)
{
    selection->form = DENSE;
    selection->rank = rank;
    selection->elements = volume(rank, dims);
    for (unsigned d = 0; d < rank; d++) {
        selection->start[d] = 0;
        selection->end[d] = selection->count[d] = selection->dims[d] = dims[d];
    }
}

static bool decode_steps(struct selection *selection)
{
    uint64_t stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    if (h5.H5Sis_regular_hyperslab(selection->space) <= 0 ||
        h5.H5Sget_regular_hyperslab(selection->space, NULL, stride, count, block) < 0)
        return false;
    for (unsigned d = 0; d < selection->rank; d++) {
        bool dense = count[d] == 1 || stride[d] == block[d];
        selection->count[d] = dense ? count[d] * block[d] : count[d];
        selection->step[d] = dense ? 1 : stride[d];
        if (!dense && block[d] != 1) {
            if (d + 1 == selection->rank && block[d] <= SHORT_BLOCK)
                selection->short_block = block[d];
            return false;
        }
    }
    return true;
}

static bool decode(struct selection *selection, hid_t space, bool shape_matters)
{
    hssize_t elements = inspect_selected(space);
    if (elements < 0)
        return false;
    uint64_t size = (uint64_t)elements;
    selection->space = space;
    selection->short_block = 0;
    H5S_sel_type type = inspect_selection_type(space);
    selection->points = type == H5S_SEL_POINTS;
    int rank = !size || (type == H5S_SEL_ALL && !shape_matters)
                   ? 0
                   : inspect_extent(space, selection->dims);
    if (rank <= 0 || type == H5S_SEL_ALL) {
        selection_all(selection, rank > 0 ? (unsigned)rank : !shape_matters,
                      rank > 0 ? selection->dims : &size);
        selection->elements = size;
        return rank >= 0;
    }

    selection->rank = (unsigned)rank;
    selection->elements = size;
    if (inspect_bounds(space, selection->start, selection->end) < 0)
        return false;
    for (int d = 0; d < rank; d++) {
        if (selection->end[d] >= selection->dims[d])
            return false;
        selection->count[d] = ++selection->end[d] - selection->start[d];
    }
    if (size == 1 ||
        (type == H5S_SEL_HYPERSLABS && size == volume(selection->rank, selection->count)))
        selection->form = DENSE;
    else
        selection->form =
            type == H5S_SEL_HYPERSLABS && decode_steps(selection) ? STRIDED : SCATTERED;
    return true;
}

bool selection_decode(struct selection *selection, hid_t space, bool shape_matters)
{
    if (decode(selection, space, shape_matters))
        return true;
    h5.H5Eclear2(H5E_DEFAULT); /* native will give its own error */
    return false;
}

bool selection_points_ascend(const struct selection *selection)
{
    unsigned rank = selection->rank;
    uint64_t points[SAMPLE_POINTS * MAX_RANK], count = min_u64(SAMPLE_POINTS, selection->elements);
    bool ascend = h5.H5Sget_select_elem_pointlist(selection->space, 0, count, points) >= 0;
    for (uint64_t i = 1; ascend && i < count; i++)
        ascend = linear_index(rank, selection->dims, points + (i - 1) * rank) <
                 linear_index(rank, selection->dims, points + i * rank);
    return ascend;
}

bool selection_gather(const struct selection *selection, hid_t type, size_t element,
                      const void *buffer, void *packed)
{
    if (selection->form == SCATTERED)
        return h5.H5Dgather(selection->space, buffer, type, selection->elements * element, packed,
                            NULL, NULL) >= 0;
    struct lattice lattice;
    lattice_init(&lattice, element);
    size_t to = element, from = element, first = 0;
    for (unsigned d = selection->rank; d-- > 0;) {
        uint64_t step = selection->form == STRIDED ? selection->step[d] : 1;
        lattice_add(&lattice, selection->count[d], to, from * step);
        first += selection->start[d] * from;
        to *= selection->count[d];
        from *= selection->dims[d];
    }
    lattice_copy(&lattice, packed, (const char *)buffer + first);
    return true;
}

size_t cursor_next(struct cursor *cursor, uint64_t *left, uint64_t starts[CURSOR_RUNS],
                   size_t lengths[CURSOR_RUNS])
{
    const struct selection *selection = cursor->selection;
    size_t runs = 1, elements = *left;
    if (selection_is_run(selection)) {
        starts[0] = linear_index(selection->rank, selection->dims, selection->start) + cursor->done;
        lengths[0] = elements;
    } else {
        if (!cursor->iterator)
            cursor->iterator =
                h5.H5Ssel_iter_create(selection->space, 1, H5S_SEL_ITER_SHARE_WITH_DATASPACE);
        if (h5.H5Ssel_iter_get_seq_list(cursor->iterator, CURSOR_RUNS, *left, &runs, &elements,
                                        starts, lengths) < 0)
            return 0;
    }
    cursor->done += elements;
    *left -= elements;
    return runs;
}

void cursor_close(struct cursor *cursor)
{
    close_keeping_errors(h5.H5Ssel_iter_close, cursor->iterator);
}

bool cursor_each_box(struct cursor *cursor, uint64_t elements, box_visitor *visit, void *context)
{
    const struct selection *selection = cursor->selection;
    uint64_t starts[CURSOR_RUNS];
    size_t lengths[CURSOR_RUNS];
    struct box box;
    bool going = true;
    while (going && elements) {
        size_t runs = cursor_next(cursor, &elements, starts, lengths);
        going = runs > 0;
        for (size_t i = 0; going && i < runs; i++)
            for (uint64_t done = 0; going && done < lengths[i];) {
                done += box_of_range(selection->rank, selection->dims, starts[i] + done,
                                     lengths[i] - done, &box);
                going = visit(&box, context);
            }
    }
    return going;
}

bool selection_each_box(const struct selection *selection, box_visitor *visit, void *context)
{
    if (selection->form == DENSE) {
        struct box box;
        copy_coordinates(selection->rank, box.start, selection->start);
        copy_coordinates(selection->rank, box.count, selection->count);
        return visit(&box, context);
    }
    struct cursor cursor = {selection};
    bool visited = cursor_each_box(&cursor, selection->elements, visit, context);
    cursor_close(&cursor);
    return visited;
}
