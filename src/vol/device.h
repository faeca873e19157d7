/* H5Dread and H5Dwrite, on buffers that may be in a GPU's memory. */
#pragma once

#include "vol/data.h"

herr_t device_read(const struct transfer *transfer);
herr_t device_write(const struct transfer *transfer);
