#include "defer/transfer.h"

#include "host/inspect.h"

bool transfer_is_collective(hid_t dxpl)
{
    int collective = 0;
    if (dxpl != *h5.default_dxpl && h5.H5Pget_fapl_mpio)
        inspect_property(dxpl, "io_xfer_mode", &collective);
    return collective;
}

hid_t transfer_copy(hid_t dxpl, bool collective)
{
    int mode = collective;
    hid_t copy = h5.H5Pcopy(dxpl);
    h5.H5Pset(copy, "io_xfer_mode", &mode);
    return copy;
}

bool transfer_has_transform(hid_t dxpl)
{
    return dxpl != *h5.default_dxpl && inspect_has_transform(dxpl);
}

static bool steers_conversion(hid_t dxpl, size_t element)
{
    H5T_conv_except_func_t on_exception = NULL;
    void *data, *buffer = NULL, *background = NULL;
    return h5.H5Pget_type_conv_cb(dxpl, &on_exception, &data) < 0 || on_exception ||
           h5.H5Pget_buffer(dxpl, &buffer, &background) < element || buffer || background;
}

static bool steers_filters(hid_t dxpl)
{
    struct {
        H5Z_filter_func_t function;
        void *data;
    } on_failure;
    return inspect_property(dxpl, "filter_cb", &on_failure) < 0 || on_failure.function ||
           h5.H5Pget_edc_check(dxpl) != H5Z_ENABLE_EDC;
}

bool transfer_allows_buffering(hid_t dxpl, const struct profile *profile,
                               const struct conversion *conversion)
{
    if (dxpl == *h5.default_dxpl)
        return true;
    return !transfer_has_transform(dxpl) && !(profile->filtered && steers_filters(dxpl)) &&
           (conversion->identical ||
            !steers_conversion(dxpl, max_u64(profile->element, conversion->memory_size)));
}
