/* Opening an object that may be a dataset which we still hold. */
#pragma once

#include "defer/handle.h"

struct opening {
    struct handle *parent;
    const H5VL_loc_params_t *where;
    const char *name; /* NULL unless a name alone says which object it is */
    hid_t dapl, dxpl;
};

struct handle *open_child(const struct opening *opening,
                          void *(*open_below)(const struct opening *opening, H5I_type_t *type));
