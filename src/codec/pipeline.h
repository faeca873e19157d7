/* The chunk filters that we can run in HDF5's place: shuffle, deflate and fletcher32. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* HDF5's own identifiers, and its limit on the filters of a dataset. */
enum filter_id {
    FILTER_DEFLATE = 1,
    FILTER_SHUFFLE = 2,
    FILTER_FLETCHER32 = 3
};
enum {
    PIPELINE_MAX_FILTERS = 32
};

/* Plain data: zeroed it is empty, and it may be copied. */
struct pipeline {
    unsigned count;
    struct filter {
        enum filter_id id;
        unsigned value; /* the deflate level or the shuffle's element size */
    } filters[PIPELINE_MAX_FILTERS];
};

/* Appends a filter as H5Pget_filter2 reports it for an existing dataset. Returns false, and changes
 * nothing, for one that we cannot reproduce. */
bool pipeline_add(struct pipeline *pipeline, int h5z_filter_id, unsigned flags, size_t n_values,
                  const unsigned *cd_values);
