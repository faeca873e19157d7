/* Sends a read or write to the buffer, to the shared journals, or straight down. */
#pragma once

#include "request/request.h"

/* The arguments of one call. A write does not change its buffers. */
struct transfer {
    size_t count;
    struct handle **handles;
    hid_t *types, *memory_spaces, *file_spaces;
    hid_t dxpl;
    void **buffers;
};

/* Leaves the selections unset, since they are large. */
static inline struct request *transfer_entry(const struct transfer *transfer, size_t i,
                                             struct request *request)
{
    request->handle = transfer->handles[i];
    request->memory_type = transfer->types[i];
    request->memory_space = transfer->memory_spaces[i];
    request->file_space = transfer->file_spaces[i];
    request->dxpl = transfer->dxpl;
    request->buffer = transfer->buffers[i];
    request->reason = FORWARD_FILE;
    request->located = false;
    return request;
}

/* The file of the first dataset, or NULL where the connector only passes calls on. */
static inline struct file *transfer_file(const struct transfer *transfer)
{
    dataset_of(transfer->handles[0]);
    return transfer->handles[0]->file;
}

/* The buffers are in host memory. */
herr_t route_read(const struct transfer *transfer);
herr_t route_write(const struct transfer *transfer);
