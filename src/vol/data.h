/* H5Dread and H5Dwrite, on buffers in host memory. */
#pragma once

#include "defer/handle.h"

/* The arguments of one call. A write does not change its buffers. */
struct transfer {
    size_t count;
    struct handle **handles;
    hid_t *types, *memory_spaces, *file_spaces;
    hid_t dxpl;
    void **buffers;
};

herr_t data_read(const struct transfer *transfer);
herr_t data_write(const struct transfer *transfer);
