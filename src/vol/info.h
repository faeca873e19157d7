#pragma once

#include "host/host.h"
#include "report/options.h"

/* The options in a file access list. It never changes, so a copy is another reference. */
struct info {
    size_t references;
    struct options options;
    char error[OPTIONS_ERROR_MAX]; /* what is wrong with HDF5_VOL_CONNECTOR, if anything */
};

/* NULL gives the defaults. Bad options give NULL and an error. */
const struct options *info_options(const struct info *info);
