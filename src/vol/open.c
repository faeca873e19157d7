/* Opening an object that may be a dataset which we still hold. */
#include "buffer/held.h"
#include "buffer/lifetime.h"
#include "mpi/shared.h"
#include "route/twins.h"
#include "vol/forward.h"

/* `name` is NULL unless it alone says which object it is. `type` is NULL for H5Dopen. */
static struct handle *open_child(struct handle *parent, LOCATION, const char *name, hid_t dapl,
                                 hid_t dxpl, H5I_type_t *type)
{
    hid_t lapl = where->type == H5VL_OBJECT_BY_NAME  ? where->loc_data.loc_by_name.lapl_id
                 : where->type == H5VL_OBJECT_BY_IDX ? where->loc_data.loc_by_idx.lapl_id
                                                     : dapl;
    barrier_before(parent, METADATA_ONLY, 0);
    if (!twins_before_lookup(parent, lapl))
        return NULL;
    struct handle *handle = name ? hold_reopen(parent, name, dapl) : NULL;
    if (handle || !(handle = handle_new(parent->open_file, H5I_DATASET)))
        return handle;

    hold_before_open(parent, dapl);
    do {
        void *below = type ? BELOW_OBJECT(parent, object_cls.open, parent->below, where,
                                          &handle->type, dxpl, NULL)
                           : BELOW_OBJECT(parent, dataset_cls.open, parent->below, where, name,
                                          dapl, dxpl, NULL);
        if (!handle_adopt(handle, below))
            return NULL;
    } while (handle->type == H5I_DATASET && !hold_opened(handle, dapl, false));
    if (handle->dataset && !twins_meet(handle->file)) {
        KEEPING_ERRORS(hold_or_close(handle, dxpl));
        return NULL;
    }
    shared_learn(handle->dataset);
    handle->nameless = where->type == H5VL_OBJECT_BY_TOKEN;
    if (name)
        path_set(handle, parent, name);
    return handle;
}

void *dataset_open(void *object, LOCATION, const char *name, hid_t dapl, hid_t dxpl, void **request)
{
    return open_child(object, where, name, dapl, dxpl, NULL);
}

void *object_open(void *object, LOCATION, H5I_type_t *type, hid_t dxpl, void **request)
{
    /* A link access list may send a name elsewhere. */
    bool named = where->type == H5VL_OBJECT_BY_NAME &&
                 where->loc_data.loc_by_name.lapl_id == *h5.default_lapl;
    const char *name = named ? where->loc_data.loc_by_name.name : NULL;
    struct handle *handle = open_child(object, where, name, *h5.default_dapl, dxpl, type);
    if (handle)
        *type = handle->type;
    return handle;
}
