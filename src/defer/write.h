/* One of the program's writes: checking it as native would, and taking its data. */
#pragma once

#include "defer/conversion.h"
#include "defer/selection.h"

struct write {
    struct handle *handle;
    hid_t memory_type, memory_space, file_space, dxpl;
    const void *buffer;

    enum forward_reason reason; /* why it was not buffered */
    bool located;               /* `file` says where it goes */

    /* From write_examine: */
    const struct conversion *conversion;
    struct selection file, memory;
};

/* Leaves the selections unset, since they are large. */
static inline void write_init(struct write *write, struct handle *handle, hid_t memory_type,
                              hid_t memory_space, hid_t file_space, hid_t dxpl, const void *buffer)
{
    write->handle = handle;
    write->memory_type = memory_type;
    write->memory_space = memory_space;
    write->file_space = file_space;
    write->dxpl = dxpl;
    write->buffer = buffer;
    write->reason = FORWARD_FILE;
    write->located = false;
}

static inline bool write_refuse(struct write *write, enum forward_reason reason)
{
    write->reason = reason;
    return false;
}

/* Decodes a file selection, if it is a valid one in the dataset's own extent. */
bool locate(const struct profile *profile, hid_t file_space, struct selection *selection);

/* The bytes of the chunks that a dense selection touches, as far as they lie in the extent. */
uint64_t chunk_bytes_touched(const struct profile *profile, const struct selection *file);

/* Whether native would accept the write, and buffering it would be exact. */
bool write_examine(struct write *write);

/* The part of that which does not depend on the selections. */
bool write_examine_type(struct write *write);

static inline uint64_t write_bytes(const struct write *write)
{
    return write->file.elements * write->handle->dataset->profile->element;
}

/* The memory that write_deliver takes for itself. */
size_t write_staging_bytes(const struct write *write);

/* Gives the place for a piece's values, or NULL to give up. */
typedef unsigned char *piece_sink(const struct piece *piece, void *context);

/* Hands an examined write to `sink` as pieces in the file's type. If it fails, those already handed
 * over are whole, and forwarding the write still gives the right result. */
bool write_deliver(const struct write *write, piece_sink *sink, void *context);

/* Once the write has succeeded. */
void write_count_buffered(const struct write *write);
void write_count_forwarded(const struct write *write);
