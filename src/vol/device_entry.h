/* One dataset's part of a transfer, when its buffer is in device memory. */
#pragma once

#include "defer/selection.h"
#include "gpu/copy.h"
#include "gpu/pointer.h"
#include "vol/data.h"

struct device_entry {
    struct handle *handle;
    hid_t type;
    struct cuda_buffer buffer;
    size_t element;
    uint64_t elements;
    bool located; /* `file` says where the elements go, so they can go in pieces */
    struct selection file, memory;
};

/* The dataset's space as the program sees it, for the caller to close. */
hid_t device_dataset_space(struct handle *handle);

/* Decodes the selections of entry `i`, and refuses what native would. Host memory counts as having
 * no elements. Here and below, -1 comes with an error. */
herr_t device_entry_decode(struct device_entry *entry, const struct transfer *transfer, size_t i);

/* Enters the buffer's context, with the staging memory pinned. */
herr_t device_entry_enter(struct device_entry *entry);

/* Waits for the copies, even after a failure, and gives the outcome of the whole. */
herr_t device_entry_leave(struct device_entry *entry, herr_t status);

/* Waits for the copies. */
herr_t device_wait(void);

/* A place in a selection. It starts zeroed but for `selection`. */
struct cursor {
    const struct selection *selection;
    uint64_t done;
    hid_t iterator;
};

enum {
    CURSOR_RUNS = 1024
};

/* Gives the next runs, in elements, of at most `*left` in all, and takes them off `*left`. Returns
 * how many, or 0 with an error. */
size_t cursor_next(struct cursor *cursor, uint64_t *left, uint64_t starts[CURSOR_RUNS],
                   size_t lengths[CURSOR_RUNS]);
void cursor_close(struct cursor *cursor);

/* Start copying the next elements of the memory selection, from or to the device. */
herr_t device_fetch(const struct device_entry *entry, struct cursor *cursor, uint64_t elements,
                    unsigned char *packed, struct cuda_window window);
herr_t device_store(const struct device_entry *entry, struct cursor *cursor, uint64_t elements,
                    unsigned char *packed);

/* Closes a dataspace, if it is one, and keeps the error stack. */
void device_close_space(hid_t space);
