#include "store/shadow.h"

struct shadow shadow_begin(struct dataset *dataset, hid_t dcpl)
{
    return (struct shadow){dataset, dcpl, internal_begin(), H5I_INVALID_HID, H5I_INVALID_HID};
}

static bool create(struct shadow *shadow, const uint64_t *chunk)
{
    const struct layout *layout = shadow->dataset->layout;
    uint64_t max_dims[MAX_RANK];
    for (unsigned d = 0; d < layout->rank; d++)
        max_dims[d] = max_u64(layout->max_dims[d], chunk[d]);
    hid_t space = h5.H5Screate_simple((int)layout->rank, shadow->dataset->dims, max_dims);
    hid_t dcpl = h5.H5Pcopy(shadow->dcpl >= 0 ? shadow->dcpl : *h5.default_dcpl);
    if (shadow->dcpl < 0)
        h5.H5Pset_chunk(dcpl, (int)layout->rank, chunk);
    h5.H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_INCR);
    h5.H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);
    shadow->file = scratch_file();
    shadow->id =
        h5.H5Dcreate2(shadow->file, "shadow", layout->type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    close_keeping_errors(h5.H5Pclose, dcpl);
    close_keeping_errors(h5.H5Sclose, space);
    return shadow->id >= 0;
}

/* The chunk goes in whole, even past the extent, so that an edge has the fill value as it would. */
bool shadow_store(struct shadow *shadow, const struct box *chunk, const void *image)
{
    const struct layout *layout = shadow->dataset->layout;
    if (shadow->id < 0 && !create(shadow, chunk->count))
        return false;
    uint64_t dims[MAX_RANK];
    for (unsigned d = 0; d < layout->rank; d++)
        dims[d] = max_u64(shadow->dataset->dims[d], chunk->start[d] + chunk->count[d]);
    hid_t memory = h5.H5Screate_simple((int)layout->rank, chunk->count, NULL);
    hid_t file = h5.H5Screate_simple((int)layout->rank, dims, NULL);
    bool stored =
        h5.H5Sselect_hyperslab(file, H5S_SELECT_SET, chunk->start, NULL, chunk->count, NULL) >= 0 &&
        h5.H5Dwrite(shadow->id, layout->type, memory, file, H5P_DEFAULT, image) >= 0;
    close_keeping_errors(h5.H5Sclose, file);
    close_keeping_errors(h5.H5Sclose, memory);
    return stored;
}

bool shadow_read(const struct shadow *shadow, const struct request *read)
{
    return shadow->id < 0 || h5.H5Dread(shadow->id, read->memory_type, read->memory_space,
                                        read->file_space, read->dxpl, read->buffer) >= 0;
}

herr_t shadow_end(struct shadow *shadow, bool succeeded)
{
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    close_keeping_errors(h5.H5Dclose, shadow->id);
    close_keeping_errors(h5.H5Fclose, shadow->file);
    internal_end(shadow->internal);
    return succeeded ? 0 : FAIL(bad_value, "%s", cause);
}
