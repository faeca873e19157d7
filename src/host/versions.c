#include "host/versions.h"

bool chunk_indexes_prepared;

static bool version_2(void)
{
    return h5.version >= HOST_VERSION(2, 0, 0);
}

void *context_open(void)
{
    void *context = NULL;
    if (h5.H5VLopen_lib_context)
        h5.H5VLopen_lib_context(&context);
    else
        h5.H5VLstart_lib_state();
    return context;
}

void context_close(void *context)
{
    if (h5.H5VLclose_lib_context)
        h5.H5VLclose_lib_context(context);
    else
        h5.H5VLfinish_lib_state();
}

size_t open_dataset_bytes(void)
{
    return version_2() ? 80 << 10 : 20 << 10;
}

bool unregistering_flushes(void)
{
    return h5.version >= HOST_VERSION(1, 14, 4);
}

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

/* HDF5 2 starts each kind of chunk index on first use, and refuses to once it is closing, which is
 * when we write what the program left open. So use each kind now, in a file in memory. */
void prepare_chunk_indexes(void)
{
    if (chunk_indexes_prepared || !version_2())
        return;
    chunk_indexes_prepared = true;

    struct quiet quiet = quiet_begin();
    hid_t file = scratch_file(), dcpl = h5.H5Pcreate(*h5.dcpl_class);
    const hsize_t dims[] = {2, 2}, chunk[] = {1, 1};
    h5.H5Pset_chunk(dcpl, 2, chunk);

    const char *const names[] = {"fixed array", "extensible array", "b-tree"};
    for (int unlimited = 0; unlimited < 3; unlimited++) {
        hsize_t max[] = {unlimited > 0 ? H5S_UNLIMITED : 2, unlimited > 1 ? H5S_UNLIMITED : 2};
        hid_t space = h5.H5Screate_simple(2, dims, max);
        hid_t dataset = h5.H5Dcreate2(file, names[unlimited], *h5.byte_type, space, H5P_DEFAULT,
                                      dcpl, H5P_DEFAULT);
        h5.H5Dwrite(dataset, *h5.byte_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, "1234");
        h5.H5Dclose(dataset);
        h5.H5Sclose(space);
    }
    h5.H5Fclose(file);
    h5.H5Pclose(dcpl);
    quiet_end(quiet);
}
