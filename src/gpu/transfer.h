/* H5Dread and H5Dwrite, on buffers that may be in a GPU's memory. */
#pragma once

#include "route/transfer.h"

herr_t gpu_transfer(const struct transfer *transfer, bool writing);
