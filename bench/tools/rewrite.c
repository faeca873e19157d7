#include "files.h"

#include "support.h"

#include <string.h>

/* A group or a dataset, held in memory. The root group, named ".", begins a file. */
struct object {
    struct object *next;
    hid_t type, space, dcpl, memory; /* zero for a group */
    void *data;                      /* null if nothing was stored */
    char name[];
};

static struct object *objects, **last = &objects;

struct bounds {
    int rank;
    hsize_t dims[H5S_MAX_RANK], chunk[H5S_MAX_RANK], end[H5S_MAX_RANK];
};

static int include_chunk(const hsize_t *offset, unsigned mask, haddr_t address, hsize_t size,
                         void *context)
{
    (void)mask, (void)address, (void)size;
    struct bounds *bounds = context;
    for (int axis = 0; axis < bounds->rank; axis++) {
        hsize_t end = offset[axis] + bounds->chunk[axis];
        if (end > bounds->end[axis])
            bounds->end[axis] = end < bounds->dims[axis] ? end : bounds->dims[axis];
    }
    return H5_ITER_CONT;
}

/* Selects the dataset up to its last stored chunk, and returns a memory space to match. */
static hid_t select_stored(hid_t dataset, hid_t space)
{
    struct bounds bounds = {0};
    if (!get_chunk(dataset, bounds.chunk))
        return H5Scopy(space);
    bounds.rank = H5Sget_simple_extent_dims(space, bounds.dims, NULL);
    H5Dchunk_iter(dataset, H5P_DEFAULT, include_chunk, &bounds);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[H5S_MAX_RANK]){0}, NULL, bounds.end, NULL);
    return H5Screate_simple(bounds.rank, bounds.end, NULL);
}

static void load_dataset(struct object *object, hid_t dataset)
{
    hid_t stored_type = H5Dget_type(dataset);
    object->type = H5Tcopy(stored_type);
    H5Tclose(stored_type);
    object->space = H5Dget_space(dataset);
    object->dcpl = H5Dget_create_plist(dataset);
    if (H5Dget_storage_size(dataset) > 0) {
        object->memory = select_stored(dataset, object->space);
        object->data =
            allocate((size_t)H5Sget_select_npoints(object->space) * H5Tget_size(object->type));
        H5Dread(dataset, object->type, object->memory, object->space, H5P_DEFAULT, object->data);
    }
    H5Dclose(dataset);
}

static herr_t load_object(hid_t file, const char *name, const H5O_info2_t *info, void *unused)
{
    (void)unused;
    size_t size = strlen(name) + 1;
    struct object *object = allocate(sizeof *object + size);
    memcpy(object->name, name, size);
    if (info->type == H5O_TYPE_DATASET)
        load_dataset(object, H5Dopen2(file, name, H5P_DEFAULT));
    *last = object;
    last = &object->next;
    return 0;
}

static void store_object(hid_t file, const struct object *object)
{
    if (!object->type) {
        H5Gclose(H5Gcreate2(file, object->name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        return;
    }
    hid_t dataset = H5Dcreate2(file, object->name, object->type, object->space, H5P_DEFAULT,
                               object->dcpl, H5P_DEFAULT);
    if (object->data)
        H5Dwrite(dataset, object->type, object->memory, object->space, H5P_DEFAULT, object->data);
    H5Dclose(dataset);
}

void rewrite(int count, char **paths)
{
    for (int i = 0; i < count; i++)
        visit_file(paths[i], load_object);
    const struct object *object = objects;
    for (hsize_t number = 0; object; number++) {
        hid_t file = create_numbered_file(number);
        for (object = object->next; object && strcmp(object->name, ".") != 0; object = object->next)
            store_object(file, object);
        close_file(file);
    }
}
