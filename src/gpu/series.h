/* A large transfer of device memory, as a series of small ones that overlap with their copies. */
#pragma once

#include "gpu/entry.h"

/* The parts of the staging block. */
struct stage {
    unsigned char *data;
    size_t size;
    struct cuda_window window;
};

/* The entry must be located, and the stage must hold two elements. */
herr_t device_transfer_in_pieces(struct device_entry *entry, const struct stage *stage, hid_t dxpl,
                                 bool writing);
