/* A program can register its own conversion functions with H5Tregister, at any time. One may follow
 * pointers, or use what the file holds, so only native's own write may call it. */
#pragma once

#include "host/host.h"

struct converter {
    H5T_conv_t function; /* NULL unless it and those of all members are HDF5's own */
    H5T_cdata_t *state;  /* it lies in the path, so it shows when that has been replaced */
    void *path;
    uint64_t registrations;
};

struct converter converter_between(hid_t from, hid_t to);

/* Whether one that was HDF5's own still applies. */
bool converter_is_current(struct converter converter, hid_t from, hid_t to);
