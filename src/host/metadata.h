/* With collective metadata reads, HDF5 may broadcast what it reads, and wait for every rank. The
 * other ranks do not make our own calls, so for those we turn that off, as HDF5 does for some. */
#pragma once

#include "host/lower.h"

/* Whether a file that is opened with this list reads metadata collectively. */
bool metadata_is_collective(hid_t fapl);

/* Whether the next two work over this connector. If not, they do nothing. */
bool metadata_can_be_read_alone(const struct lower *lower);

struct metadata_mode {
    void *file; /* NULL if nothing was changed */
    int of_file;
    bool of_call;
};

/* For the object's file. Restore the mode within the same context. */
struct metadata_mode metadata_read_alone(const struct lower *lower, void *object, H5I_type_t type);
void metadata_restore(struct metadata_mode mode);
