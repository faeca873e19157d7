/* Bursts of writes in the patterns that programs use, and changes of extent. */
#include "steps.h"

#include <stdio.h>

/* How a program treats its dataset between the writes of a burst. */
struct habit {
    const struct type *type;
    bool reopens, varies_type;
};

static struct habit any_habit(const struct handle *handle)
{
    struct habit habit = {.type = any_memory_type(handle->dataset)};
    habit.reopens = one_in(handle->dataset->filters ? 12 : 5);
    habit.varies_type = one_in(5);
    return habit;
}

/* False if the burst cannot go on. */
static bool write_one(struct handle *handle, const struct habit *habit, struct selection file)
{
    const struct dataset *dataset = handle->dataset;
    transfer(WRITE, handle, habit->varies_type ? any_relative(dataset->type) : habit->type, file);
    if (!habit->reopens || world.links[handle->name] != dataset)
        return true;
    handle_close(handle);
    return handle_open(handle, handle->name);
}

hsize_t small_amount(const struct dataset *dataset)
{
    return product(dataset->rank, dataset->limit) / between(8, 64) + 1;
}

static bool is_empty(const struct dataset *dataset)
{
    return product(dataset->rank, dataset->dims) == 0;
}

void append(struct handle *handle, int count)
{
    struct dataset *dataset = handle->dataset;
    int axis = one_in(4) ? (int)below(dataset->rank) : 0;
    if (dataset->layout != H5D_CHUNKED || dataset->dims[axis] >= dataset->limit[axis]) {
        sweep(handle, count);
        return;
    }
    struct habit habit = any_habit(handle);
    hsize_t most = dataset->limit[axis] / between(16, 64) + 1;
    for (int i = 0; i < count && dataset->dims[axis] < dataset->limit[axis]; i++) {
        struct box box = whole_box(dataset), grown = box;
        box.start[axis] = dataset->dims[axis];
        box.count[axis] = between(1, MIN(most, dataset->limit[axis] - dataset->dims[axis]));
        grown.count[axis] += box.count[axis];
        if (!resize(handle, grown.count) || !write_one(handle, &habit, select_box(handle, &box)))
            return;
    }
}

/* Rows, columns or planes in turn: forwards or backwards, adjacent, overlapping or with gaps. */
void sweep(struct handle *handle, int count)
{
    const struct dataset *dataset = handle->dataset;
    if (is_empty(dataset))
        grow(handle);
    if (dataset->rank == 0 || is_empty(dataset)) {
        scatter(handle, count);
        return;
    }
    struct habit habit = any_habit(handle);
    struct box box =
        one_in(4) ? any_box(dataset->rank, dataset->dims, HSIZE_UNDEF) : whole_box(dataset);
    int axis = (int)below(dataset->rank);
    hsize_t length = dataset->dims[axis], width = length / between(4, 40) + 1;
    hsize_t step = one_in(4) ? between(1, 2 * width) : width;
    hsize_t position = one_in(2) ? 0 : below(length);
    bool backwards = one_in(5);
    for (int i = 0; i < count; i++) {
        box.count[axis] = MIN(width, length - position);
        box.start[axis] = backwards ? length - position - box.count[axis] : position;
        if (!write_one(handle, &habit, select_box(handle, &box)))
            return;
        position = position + step < length ? position + step : 0;
    }
}

void scatter(struct handle *handle, int count)
{
    if (is_empty(handle->dataset) && !one_in(8))
        grow(handle);
    struct habit habit = any_habit(handle);
    hsize_t most = one_in(4) ? 1 : small_amount(handle->dataset);
    for (int i = 0; i < count; i++)
        if (!write_one(handle, &habit, select_anything(handle, most)))
            return;
}

/* Exactly one chunk at a time. */
void write_tiles(struct handle *handle, int count)
{
    const struct dataset *dataset = handle->dataset;
    if (dataset->layout != H5D_CHUNKED || is_empty(dataset))
        return;
    struct habit habit = any_habit(handle);
    for (int i = 0; i <= count / 4; i++) {
        struct box box;
        for (int j = 0; j < dataset->rank; j++) {
            box.start[j] = below(dataset->dims[j]) / dataset->chunk[j] * dataset->chunk[j];
            box.count[j] = MIN(dataset->chunk[j], dataset->dims[j] - box.start[j]);
        }
        if (!write_one(handle, &habit, select_box(handle, &box)))
            return;
    }
}

void write_large(struct handle *handle, int count)
{
    const struct dataset *dataset = handle->dataset;
    (void)count;
    if (one_in(2))
        grow(handle);
    struct box box = whole_box(dataset);
    box.start[0] = below(box.count[0] / 3);
    box.count[0] -= box.start[0] + below(box.count[0] / 3);
    unsigned kind = below(3);
    struct selection file = kind == 0   ? select_whole(dataset)
                            : kind == 1 ? select_box(handle, &box)
                                        : select_anything(handle, HSIZE_UNDEF / 8);
    transfer(WRITE, handle, any_memory_type(dataset), file);
}

/* Native loses a write if one call names a dataset twice, also by way of a virtual dataset. */
static size_t gather_batch(struct handle **handles)
{
    const struct handle *first = handles[0];
    size_t count = 1;
    bool any_file = one_in(16);
    for (int name = 0; name < NAMES && count < MAX_BATCH; name++) {
        struct handle *handle = &world.handles[name][0];
        bool fits = handle->id && handle->dataset->layout != H5D_VIRTUAL &&
                    first->dataset->layout != H5D_VIRTUAL &&
                    (any_file || handle->dataset->file == first->dataset->file);
        for (size_t i = 0; fits && i < count; i++)
            fits = handles[i]->dataset != handle->dataset;
        if (fits)
            handles[count++] = handle;
    }
    return count;
}

static void transfer_to_several(enum direction direction, struct handle *first, int calls)
{
    struct handle *handles[MAX_BATCH] = {first};
    size_t count = world.swmr ? 1 : gather_batch(handles);
    for (size_t i = 1; i < count; i++)
        world.mistagged |= handles[i]->dataset->layout == H5D_CHUNKED;
    for (int call = 0; call < calls; call++) {
        struct selection files[MAX_BATCH];
        for (size_t i = 0; i < count; i++)
            files[i] = select_anything(handles[i], small_amount(handles[i]->dataset));
        transfer_batch(direction, count, handles, files);
    }
}

void write_batches(struct handle *handle, int count)
{
    transfer_to_several(WRITE, handle, count / 2 + 1);
}

void read_batch(struct handle *handle)
{
    transfer_to_several(READ, handle, 1);
}

/* Only the extent is compared: a copy without a flush may miss data, as copy_object explains. */
static void copy_aside(hid_t group, const char *link, const struct dataset *dataset)
{
    if (dataset->filters || dataset->swizzled || dataset->layout == H5D_VIRTUAL ||
        !is_flat(dataset->type) || world.swmr || world.mounted ||
        world.files[dataset->file].read_only)
        return;
    char path[32];
    snprintf(path, sizeof path, "/copy%u", (unsigned)random_bits());
    SAY("in the callback: H5Ocopy %s %s", link, path);
    if (!OK(H5Ocopy(group, link, group, path, H5P_DEFAULT, H5P_DEFAULT)))
        return;
    struct dataset model = *dataset;
    struct handle copy = {.id = CALL(H5Dopen2(group, path, H5P_DEFAULT)), .dataset = &model};
    observe_extent(&copy);
    release(&copy.id);
}

static herr_t write_to_link(hid_t group, const char *link, const H5L_info2_t *info, void *count)
{
    (void)info;
    observe_text("link visited", link);
    int name = link[1] - '0';
    SAY("in the callback: H5Dopen %s", link);
    struct handle handle = {CALL(H5Dopen2(group, link, H5P_DEFAULT)), name, world.links[name]};
    if (handle.id < 0)
        return 0;
    observe_extent(&handle);
    sweep(&handle, *(int *)count / 3 + 1);
    if (one_in(3))
        copy_aside(group, link, handle.dataset);
    handle_close(&handle);
    return 0;
}

struct visit {
    struct handle *handle;
    int count;
};

static herr_t write_to_object(hid_t object, const char *path, const H5O_info2_t *info, void *data)
{
    const struct visit *visit = data;
    (void)path;
    VALUE(info->type);
    SAY("in the callback, on its id:");
    struct handle handle = {object, visit->handle->name, visit->handle->dataset};
    for (int i = 0; i < visit->count; i++)
        transfer(WRITE, &handle, handle.dataset->type,
                 select_anything(&handle, small_amount(handle.dataset)));
    return 0;
}

void write_in_iteration(struct handle *handle, int count)
{
    if (one_in(3)) {
        SAY("H5Ovisit d%d", handle->name);
        CALL(H5Ovisit3(handle->id, H5_INDEX_NAME, H5_ITER_INC, write_to_object,
                       &(struct visit){handle, count}, H5O_INFO_BASIC));
        return;
    }
    const char *group = world.mounted && file_of(handle->name) ? "/mnt/g" : "/g";
    hid_t root = root_of(handle->name);
    SAY("H5Literate %s", group);
    CALL(H5Literate_by_name2(root, group, H5_INDEX_NAME, H5_ITER_INC, NULL, write_to_link, &count,
                             H5P_DEFAULT));
}

void grow(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    struct box box = whole_box(dataset);
    for (int i = 0; i < dataset->rank; i++)
        if (box.count[i] < dataset->limit[i])
            box.count[i] =
                one_in(2) ? dataset->limit[i] : between(box.count[i] + 1, dataset->limit[i]);
    if (dataset->layout == H5D_CHUNKED)
        resize(handle, box.count);
}

void shrink(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    if (dataset->layout != H5D_CHUNKED || dataset->mapped || dataset->rigid ||
        !world.setting.frees_space)
        return;
    struct box box = whole_box(dataset);
    int axis = (int)below(dataset->rank);
    for (int i = 0; i < dataset->rank; i++)
        if (i == axis || one_in(4))
            box.count[i] = i == axis ? below(dataset->dims[i]) : between(1, dataset->limit[i]);
    if (resize(handle, box.count) && one_in(2))
        grow(handle);
}
