#include "codec/pipeline.h"

enum {
    FLAG_OPTIONAL = 1,
    MAX_DEFLATE_LEVEL = 9
};

/* With other parameters HDF5's filter fails, which skips it or fails the write. */
static bool always_succeeds(int id, size_t n_values, const unsigned *values)
{
    switch (id) {
    case FILTER_DEFLATE:
        return n_values == 1 && values[0] <= MAX_DEFLATE_LEVEL;
    case FILTER_SHUFFLE:
        return n_values == 1 && values[0] > 0;
    default:
        return id == FILTER_FLETCHER32;
    }
}

bool pipeline_add(struct pipeline *pipeline, int h5z_filter_id, unsigned flags, size_t n_values,
                  const unsigned *cd_values)
{
    if (pipeline->count == PIPELINE_MAX_FILTERS || flags > FLAG_OPTIONAL ||
        !always_succeeds(h5z_filter_id, n_values, cd_values))
        return false;
    pipeline->filters[pipeline->count++] = (struct filter){
        .id = (enum filter_id)h5z_filter_id,
        .value = h5z_filter_id == FILTER_FLETCHER32 ? 0 : cd_values[0],
    };
    return true;
}
