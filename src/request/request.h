/* One dataset's part of one of the program's reads or writes, checked as native would check it. */
#pragma once

#include "request/conversion.h"
#include "request/selection.h"

struct request {
    struct handle *handle;
    hid_t memory_type, memory_space, file_space, dxpl;
    void *buffer; /* a write leaves it as it is */

    enum forward_reason reason; /* why a write was not buffered */
    bool located; /* `file` has elements, and lies in the extent of a dataset that we can buffer */
    const struct conversion *conversion;
    struct selection file, memory;
};

static inline bool request_refuse(struct request *write, enum forward_reason reason)
{
    write->reason = reason;
    return false;
}

/* Decodes the file selection, and returns `located`. */
bool request_locate(struct request *request);

/* Decodes both selections. Returns NULL, or why native would refuse them. */
const char *request_decode(struct request *request);

/* False if native will refuse it before it communicates or moves any data. */
bool request_is_valid_read(struct request *read);
bool request_is_valid_write(struct request *write);

/* Whether native would accept the write, and buffering it would be exact. Sets everything. */
bool request_examine(struct request *write);

/* The part of that which does not depend on the selections. */
bool request_examine_type(struct request *write);

static inline uint64_t request_bytes(const struct request *request)
{
    return request->file.elements * request->handle->dataset->layout->element;
}

/* Once the write has succeeded. */
void request_count(const struct request *write, bool buffered);
