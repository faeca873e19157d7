#include "host/dxpl.h"

#include "host/inspect.h"
#include "host/versions.h"

/* Values that the headers of a serial or an early HDF5 lack. */
enum {
    SELECTION_IO_OFF = 1,
    LINKED_CHUNKS = 1,
    CHUNK_COLLECTIVE = 2,
    CONTIGUOUS_COLLECTIVE = 4,
    VECTOR_IO = 2,
    SELECTION_IO = 4,
    BECAUSE_OF_FILTERS = 0x20
};

bool dxpl_is_collective(hid_t dxpl)
{
    int collective = 0;
    if (dxpl != *h5.default_dxpl && h5.H5Pget_dxpl_mpio &&
        inspect_property(dxpl, "io_xfer_mode", &collective) < 0)
        h5.H5Pget_dxpl_mpio(dxpl, &collective);
    return collective;
}

static hid_t with(hid_t dxpl, const char *name, int value)
{
    h5.H5Pset(dxpl, name, &value);
    return dxpl;
}

struct independent_io independent_begin(hid_t dxpl)
{
    hid_t copy = h5.H5Pcopy(dxpl);
    h5.H5Pset_dxpl_mpio(copy, H5FD_MPIO_INDEPENDENT);
    return (struct independent_io){copy, context_open()};
}

void independent_end(struct independent_io io)
{
    hid_t errors = errors_save();
    context_close(io.context);
    h5.H5Pclose(io.dxpl);
    errors_restore(errors);
}

bool dxpl_refuses_selection_io(hid_t dxpl)
{
    int mode = 0;
    return inspect_property(dxpl, "selection_io_mode", &mode) < 0 || mode == SELECTION_IO_OFF;
}

hid_t dxpl_run_by_run(void)
{
    return with(h5.H5Pcreate(*h5.dxpl_class), "selection_io_mode", SELECTION_IO_OFF);
}

hid_t dxpl_chunk_by_chunk(void)
{
    hid_t dxpl = with(h5.H5Pcreate(*h5.dxpl_class), "io_xfer_mode", H5FD_MPIO_COLLECTIVE);
    with(dxpl, "mpio_collective_opt", H5FD_MPIO_INDIVIDUAL_IO);
    return with(dxpl, "mpio_chunk_opt_hard", H5FD_MPIO_CHUNK_MULTI_IO);
}

/* Setting a property costs several times as much as looking at it. */
static void report(hid_t dxpl, const char *name, int value)
{
    int before = value;
    inspect_property(dxpl, name, &before);
    if (before != value)
        with(dxpl, name, value);
}

void dxpl_report_collective(hid_t dxpl, bool chunked, bool contiguous, bool filtered)
{
    report(dxpl, "actual_io_mode",
           (chunked ? CHUNK_COLLECTIVE : 0) | (contiguous ? CONTIGUOUS_COLLECTIVE : 0));
    report(dxpl, "actual_chunk_opt_mode", LINKED_CHUNKS);
    report(dxpl, "local_no_collective_cause", 0);
    report(dxpl, "global_no_collective_cause", 0);
    report(dxpl, "no_selection_io_cause", filtered ? BECAUSE_OF_FILTERS : 0);
    report(dxpl, "actual_selection_io_mode", filtered ? VECTOR_IO : SELECTION_IO);
}

bool dxpl_steers_conversion(hid_t dxpl, size_t element)
{
    H5T_conv_except_func_t on_exception = NULL;
    void *data, *buffer = NULL, *background = NULL;
    return h5.H5Pget_type_conv_cb(dxpl, &on_exception, &data) < 0 || on_exception ||
           h5.H5Pget_buffer(dxpl, &buffer, &background) < element || buffer || background;
}

bool dxpl_steers_filters(hid_t dxpl)
{
    struct {
        H5Z_filter_func_t function;
        void *data;
    } on_failure;
    return inspect_property(dxpl, "filter_cb", &on_failure) < 0 || on_failure.function ||
           h5.H5Pget_edc_check(dxpl) != H5Z_ENABLE_EDC;
}
