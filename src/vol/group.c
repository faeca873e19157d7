#include "defer/path.h"
#include "mpi/routes.h"
#include "vol/callbacks.h"
#include "vol/child.h"

static void *group_create(void *object, const H5VL_loc_params_t *where, const char *name,
                          hid_t lcpl, hid_t gcpl, hid_t gapl, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CHILD(handle, H5I_GROUP, group_cls.create, where, name, lcpl, gcpl, gapl, dxpl, NULL);
}

static void *group_open(void *object, const H5VL_loc_params_t *where, const char *name, hid_t gapl,
                        hid_t dxpl, void **request)
{
    struct handle *handle = object;
    if (!routes_before_lookup(handle, gapl))
        return NULL;
    struct handle *group = CHILD(handle, H5I_GROUP, group_cls.open, where, name, gapl, dxpl, NULL);
    if (group && where->type == H5VL_OBJECT_BY_SELF)
        path_set(group, handle, name);
    return group;
}

static herr_t group_get(void *object, H5VL_group_get_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, GROUP_GET, 0, group_cls.get, handle->below, args, dxpl, NULL);
}

static void note_mount(const struct handle *handle)
{
    if (handle->origin->file)
        handle->origin->file->mounted = true;
}

static herr_t group_specific(void *object, H5VL_group_specific_args_t *args, hid_t dxpl,
                             void **request)
{
    struct handle *handle = object;
    H5VL_group_specific_args_t below = *args;
    if (args->op_type == H5VL_GROUP_MOUNT) {
        const struct handle *child = args->args.mount.child_file;
        if (!lower_is_same(lower_of(handle), lower_of(child)))
            return -1;
        below.args.mount.child_file = child->below;
        note_mount(handle);
        note_mount(child);
    }
    return GUARDED(handle, GROUP_SPECIFIC, args->op_type, group_cls.specific, handle->below, &below,
                   dxpl, NULL);
}

static herr_t group_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, GROUP_OPTIONAL, args->op_type, group_cls.optional, handle->below, args,
                   dxpl, NULL);
}

static herr_t group_close(void *object, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CLOSE(handle, group_cls.close, dxpl);
}

const H5VL_group_class_t group_callbacks = {
    .create = group_create,
    .open = group_open,
    .get = group_get,
    .specific = group_specific,
    .optional = group_optional,
    .close = group_close,
};
