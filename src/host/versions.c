#include "host/versions.h"

#include "host/errors.h"
#include "host/scratch.h"

#include <dlfcn.h>

static herr_t (*start_state)(void), (*finish_state)(void);
static herr_t (*open_context)(void **), (*close_context)(void *);
static bool indexes_prepared;

static bool version_2(void)
{
    return h5.version >= HOST_VERSION(2, 0, 0);
}

const char *versions_bind(void *library)
{
    *(void **)&start_state = dlsym(library, "H5VLstart_lib_state");
    *(void **)&finish_state = dlsym(library, "H5VLfinish_lib_state");
    *(void **)&open_context = dlsym(library, "H5VLopen_lib_context");
    *(void **)&close_context = dlsym(library, "H5VLclose_lib_context");
    h5.tested = h5.version / 100 == HOST_VERSION(1, 14, 0) / 100 || h5.version / 10000 == 2;
    return (start_state && finish_state) || (open_context && close_context) || !h5.tested
               ? NULL
               : "H5VLopen_lib_context";
}

void *context_open(void)
{
    void *context = NULL;
    if (open_context)
        open_context(&context);
    else
        start_state();
    return context;
}

void context_close(void *context)
{
    if (close_context)
        close_context(context);
    else
        finish_state();
}

union chunk_write_args chunk_write_args(const hsize_t *offset, uint32_t filters, size_t size,
                                        const void *data)
{
    if (version_2())
        return (union chunk_write_args){.v2 = {offset, filters, size, data}};
    return (union chunk_write_args){.v1 = {offset, filters, (uint32_t)size, data}};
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
    if (indexes_prepared || !version_2())
        return;
    indexes_prepared = true;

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

void prepare_built_in_passthrough(void)
{
    hid_t (*register_it)(void);
    *(void **)&register_it = dlsym(h5.library, "H5VL_pass_through_register");
    if (register_it)
        register_it();
}

void versions_reset(void)
{
    indexes_prepared = false;
}
