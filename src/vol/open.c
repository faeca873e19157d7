#include "vol/open.h"

#include "defer/errand.h"
#include "defer/hold.h"
#include "defer/path.h"
#include "mpi/routes.h"
#include "mpi/shared.h"
#include "vol/barrier.h"

static hid_t link_access_of(const struct opening *opening)
{
    const H5VL_loc_params_t *where = opening->where;
    if (where->type == H5VL_OBJECT_BY_NAME)
        return where->loc_data.loc_by_name.lapl_id;
    return where->type == H5VL_OBJECT_BY_IDX ? where->loc_data.loc_by_idx.lapl_id : opening->dapl;
}

struct handle *open_child(const struct opening *opening,
                          void *(*open_below)(const struct opening *opening, H5I_type_t *type))
{
    struct handle *parent = opening->parent;
    barrier_before(parent, OBJECT_OPEN, 0);
    if (!routes_before_lookup(parent, link_access_of(opening)))
        return NULL;
    struct handle *handle =
        opening->name ? hold_reopen(parent, opening->name, opening->dapl) : NULL;
    if (handle || !(handle = handle_new(parent->origin, H5I_DATASET)))
        return handle;

    hold_before_open(opening->dapl);
    do {
        if (!handle_adopt(handle, open_below(opening, &handle->type)))
            return NULL;
    } while (handle->type == H5I_DATASET && !hold_opened(handle, opening->dapl, false));
    if (handle->dataset && !errand_running() && !routes_meet(handle->dataset->file)) {
        hid_t errors = errors_save();
        hold_or_close(handle, opening->dxpl);
        errors_restore(errors);
        return NULL;
    }
    shared_learn(handle->dataset);
    handle->nameless = opening->where->type == H5VL_OBJECT_BY_TOKEN;
    if (opening->name)
        path_set(handle, parent, opening->name);
    return handle;
}
