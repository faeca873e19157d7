/* Our own calls into the connector below. They print nothing, leave no error behind, and share no
 * transfer settings with the program's call. */
#pragma once

#include "host/errors.h"

struct errand {
    struct quiet quiet;
    void *context;
};

struct errand errand_begin(void);
void errand_end(struct errand errand);

/* A filter or the connector below may call HDF5 meanwhile, and so reach us. */
bool errand_running(void);
