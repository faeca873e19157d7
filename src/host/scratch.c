#include "host/scratch.h"

hid_t scratch_file(void)
{
    hid_t native = h5.H5VLregister_connector_by_value(H5_VOL_NATIVE, H5P_DEFAULT);
    hid_t fapl = h5.H5Pcreate(*h5.fapl_class);
    h5.H5Pset_vol(fapl, native, NULL);
    h5.H5Pset_fapl_core(fapl, 1 << 14, false);
    h5.H5Pset_cache(fapl, 0, 0, 0, 0);
    H5F_libver_t newest = H5F_LIBVER_V110; /* of the host, which our headers may not know */
    h5.H5Pget_libver_bounds(fapl, NULL, &newest);
    h5.H5Pset_libver_bounds(fapl, H5F_LIBVER_V110, newest);
    /* The driver tries the name on disk first, so give it one that cannot exist. */
    hid_t file = h5.H5Fcreate("/dev/null/coalesce", H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    h5.H5Pclose(fapl);
    h5.H5VLclose(native);
    return file;
}
