#include "buffer/held.h"
#include "route/twins.h"
#include "vol/forward.h"

MAKES(group_create, group_cls.create, H5I_GROUP, (hid_t lcpl, hid_t gcpl, hid_t gapl), lcpl, gcpl,
      gapl)
FORWARDS(group_get, group_cls.get, METADATA_ONLY, 0, (H5VL_group_get_args_t * args), args)
FORWARDS(group_optional, group_cls.optional, GROUP_OPTIONAL, args->op_type,
         (H5VL_optional_args_t * args), args)
CLOSES(group_close, group_cls.close)

static void *group_open(void *object, LOCATION, const char *name, hid_t gapl, hid_t dxpl,
                        void **request)
{
    struct handle *handle = object;
    if (!twins_before_lookup(handle, gapl))
        return NULL;
    struct handle *group = CHILD(handle, H5I_GROUP, group_cls.open, where, name, gapl);
    if (group && where->type == H5VL_OBJECT_BY_SELF)
        path_set(group, handle, name);
    return group;
}

static void note_mount(const struct handle *handle)
{
    if (!handle->file)
        return;
    handle->file->mounted = true;
    handle->file->restrictions |= NO_HOLDING;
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
    return GUARDED(handle, GROUP_SPECIFIC, args->op_type, group_cls.specific, handle->below,
                   &below);
}

const H5VL_group_class_t group_callbacks = {group_create,   group_open,     group_get,
                                            group_specific, group_optional, group_close};
