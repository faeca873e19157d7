/* A process may hold several HDF5 libraries, as with two Python wheels. HDF5's callbacks do not say
 * which one is calling, so each library after the first gets its own copy of the plugin. */
#pragma once

#include "vol/callbacks.h"

#define EXPORT __attribute__((visibility("default")))

/* One copy of the plugin, bound to one library. */
struct instance {
    const H5VL_class_t *(*class)(void);
    herr_t (*set_fapl)(hid_t fapl, const char *options);
    herr_t (*operate)(hid_t object, struct own_operation *operation);
};

extern const struct instance this_instance;

/* Call it once the host is bound. */
const H5VL_class_t *connector_class(void);

/* The copy for the library that the code at this address uses. NULL if it cannot be served. */
const struct instance *instance_for(const void *caller);
