#include "host/metadata.h"

enum {
    FORCE_INDEPENDENT = -1
};

bool metadata_is_collective(hid_t fapl)
{
    bool collective = false;
    return h5.H5Pget_all_coll_metadata_ops &&
           h5.H5Pget_all_coll_metadata_ops(fapl, &collective) >= 0 && collective;
}

bool metadata_can_be_read_alone(const struct lower *lower)
{
    return h5.has_internals && h5.H5VL_native_get_file_struct && h5.H5F_set_coll_metadata_reads &&
           lower->class->value == H5_VOL_NATIVE;
}

struct metadata_mode metadata_read_alone(const struct lower *lower, void *object, H5I_type_t type)
{
    struct metadata_mode mode = {NULL, FORCE_INDEPENDENT, false};
    if (metadata_can_be_read_alone(lower) &&
        h5.H5VL_native_get_file_struct(object, type, &mode.file) >= 0)
        h5.H5F_set_coll_metadata_reads(mode.file, &mode.of_file, &mode.of_call);
    return mode;
}

void metadata_restore(struct metadata_mode mode)
{
    if (mode.file)
        h5.H5F_set_coll_metadata_reads(mode.file, &mode.of_file, &mode.of_call);
}
