/* One dataset's part of a transfer, when its buffer is in device memory. */
#pragma once

#include "gpu/copy.h"
#include "gpu/pointer.h"
#include "route/transfer.h"

struct device_entry {
    struct request request;
    struct cuda_buffer buffer;
    size_t element;
    uint64_t elements;
    bool located; /* the file selection says where the elements go, so they can go in pieces */
};

/* Decodes the selections of entry `i`, and refuses what native would. Host memory counts as having
 * no elements. Here and below, -1 comes with an error. */
herr_t device_entry_decode(struct device_entry *entry, const struct transfer *transfer, size_t i);

/* Enters the buffer's context, with the staging memory pinned. */
herr_t device_entry_enter(struct device_entry *entry);

/* Waits for the copies, even after a failure, and gives the outcome of the whole. */
herr_t device_entry_leave(struct device_entry *entry, herr_t status);

herr_t device_check(CUresult error);

/* Starts copying the next elements of the memory selection from the device or, without a window, to
 * it. */
herr_t device_copy(const struct device_entry *entry, struct cursor *cursor, uint64_t left,
                   unsigned char *packed, const struct cuda_window *window);
