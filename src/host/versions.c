#include "host/versions.h"

#include "host/scratch.h"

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
