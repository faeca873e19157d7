#include "vol/open.h"

#include "defer/hold.h"
#include "defer/path.h"
#include "mpi/shared.h"
#include "vol/barrier.h"

struct handle *open_child(const struct opening *opening,
                          void *(*open_below)(const struct opening *opening, H5I_type_t *type))
{
    struct handle *parent = opening->parent;
    barrier_before(parent, OBJECT_OPEN, 0);
    struct handle *handle =
        opening->name ? hold_reopen(parent, opening->name, opening->dapl) : NULL;
    if (handle || !(handle = handle_new(parent->origin, H5I_DATASET)))
        return handle;

    hold_before_open(opening->dapl);
    do {
        if (!handle_adopt(handle, open_below(opening, &handle->type)))
            return NULL;
    } while (handle->type == H5I_DATASET && !hold_opened(handle, opening->dapl, false));
    shared_learn(handle->dataset);
    handle->nameless = opening->where->type == H5VL_OBJECT_BY_TOKEN;
    if (opening->name)
        path_set(handle, parent, opening->name);
    return handle;
}
