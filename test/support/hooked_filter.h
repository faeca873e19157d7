/* A lossless filter that reaches IN_FILTER of hook.h. */
#pragma once

#include <hdf5.h>

void use_hooked_filter(hid_t dcpl);
