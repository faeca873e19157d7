#include "gpu/series.h"

#include "request/union.h"

enum {
    COORDINATES_AT_ONCE = 1024
};

/* The next elements of both selections, and the half of the stage that holds them. */
struct part {
    hid_t file_space, memory_space;
    uint64_t elements;
    unsigned char *data;
};

struct series {
    const struct device_entry *entry;
    const struct stage *stage;
    struct cursor in_file, fetched, stored;
};

/* A regular selection is an array of `count`, so its next elements are a box in that. */
static herr_t select_regular(struct cursor *cursor, struct part *part)
{
    const struct selection *file = cursor->selection;
    const uint64_t *step = file->form == STRIDED ? file->step : NULL;
    struct box box;
    part->elements = box_of_range(file->rank, file->count, cursor->done, part->elements, &box);
    cursor->done += part->elements;
    for (unsigned d = 0; d < file->rank; d++)
        box.start[d] = file->start[d] + box.start[d] * (step ? step[d] : 1);
    part->memory_space = h5.H5Screate_simple((int)file->rank, box.count, NULL);
    part->file_space = h5.H5Screate_simple((int)file->rank, file->dims, NULL);
    return h5.H5Sselect_hyperslab(part->file_space, H5S_SELECT_SET, box.start, step, box.count,
                                  NULL);
}

static bool add_box(const struct box *box, void *all)
{
    union_add(all, box);
    return true;
}

static herr_t select_hyperslabs(struct cursor *cursor, struct part *part)
{
    struct box_union all;
    union_begin(&all, cursor->selection->rank, cursor->selection->dims);
    bool listed = cursor_each_box(cursor, part->elements, add_box, &all);
    part->file_space = union_finish(&all);
    return listed && part->file_space >= 0 ? 0 : -1;
}

static herr_t select_points(struct cursor *cursor, struct part *part)
{
    const struct selection *file = cursor->selection;
    uint64_t starts[CURSOR_RUNS], coordinates[COORDINATES_AT_ONCE];
    size_t lengths[CURSOR_RUNS];
    part->file_space = h5.H5Screate_simple((int)file->rank, file->dims, NULL);
    for (uint64_t left = part->elements; left;) {
        uint64_t wanted = min_u64(left, COORDINATES_AT_ONCE / file->rank), points = 0;
        size_t runs = cursor_next(cursor, &wanted, starts, lengths);
        for (size_t i = 0; i < runs; i++)
            for (uint64_t at = starts[i]; at < starts[i] + lengths[i]; at++)
                coordinates_of(file->rank, file->dims, at, coordinates + points++ * file->rank);
        if (!runs ||
            h5.H5Sselect_elements(part->file_space, H5S_SELECT_APPEND, points, coordinates) < 0)
            return -1;
        left -= points;
    }
    return 0;
}

static herr_t select_part(struct cursor *cursor, struct part *part)
{
    const struct selection *file = cursor->selection;
    if (file->form != SCATTERED)
        return select_regular(cursor, part);
    part->memory_space = h5.H5Screate_simple(1, &part->elements, NULL);
    return file->points ? select_points(cursor, part) : select_hyperslabs(cursor, part);
}

/* Starts the copy of the next part, which has no elements at the end. A read fetches too, since
 * HDF5 may leave fields or whole elements as they are. */
static herr_t begin_part(struct series *series, struct part *part)
{
    const struct device_entry *entry = series->entry;
    part->elements =
        min_u64(entry->elements - series->in_file.done, series->stage->size / 2 / entry->element);
    if (!part->elements)
        return 0;
    if (select_part(&series->in_file, part) < 0)
        return FAIL(bad_value, "cannot select a piece of the transfer");
    return device_copy(entry, &series->fetched, part->elements, part->data, &series->stage->window);
}

static void end_part(struct part *part)
{
    close_keeping_errors(h5.H5Sclose, part->file_space);
    close_keeping_errors(h5.H5Sclose, part->memory_space);
    *part = (struct part){.data = part->data};
}

static herr_t transfer_part(struct series *series, struct part *part, hid_t dxpl, bool writing)
{
    const struct device_entry *entry = series->entry;
    struct transfer transfer = {1,
                                &(struct handle *){entry->request.handle},
                                &(hid_t){entry->request.memory_type},
                                &(hid_t){part->memory_space},
                                &(hid_t){part->file_space},
                                dxpl,
                                &(void *){part->data}};
    if (writing)
        return route_write(&transfer);
    if (route_read(&transfer) < 0)
        return -1;
    return device_copy(entry, &series->stored, part->elements, part->data, NULL);
}

herr_t device_transfer_in_pieces(struct device_entry *entry, const struct stage *stage, hid_t dxpl,
                                 bool writing)
{
    if (device_entry_enter(entry) < 0)
        return -1;
    struct series series = {
        entry, stage, {&entry->request.file}, {&entry->request.memory}, {&entry->request.memory}};
    struct part parts[2] = {{.data = stage->data}, {.data = stage->data + stage->size / 2}};
    herr_t status = begin_part(&series, &parts[0]);
    for (unsigned now = 0; status >= 0 && parts[now].elements; now = !now) {
        if (device_check(cuda_wait()) < 0 || begin_part(&series, &parts[!now]) < 0 ||
            transfer_part(&series, &parts[now], dxpl, writing) < 0)
            status = -1;
        end_part(&parts[now]);
    }
    status = device_entry_leave(entry, status);
    end_part(&parts[0]);
    end_part(&parts[1]);
    cursor_close(&series.in_file);
    cursor_close(&series.fetched);
    cursor_close(&series.stored);
    return status;
}
