#include "request/deliver.h"

#include "base/memory.h"
#include "log/lattice.h"

#include <stdalign.h>
#include <string.h>

enum {
    STACK_STAGING = 4096
};

/* Otherwise the values go from the program's buffer straight to the sink, and nothing can fail. */
static size_t staging_bytes(const struct request *write)
{
    if (write->conversion->identical && write->memory.form != SCATTERED &&
        (write->file.form != SCATTERED || selection_is_run(&write->memory)))
        return 0;
    return conversion_bytes(write->handle->dataset->layout, write->conversion,
                            write->file.elements);
}

size_t request_staging_bytes(const struct request *write)
{
    size_t bytes = staging_bytes(write);
    return bytes > STACK_STAGING ? bytes : 0;
}

struct delivery {
    struct piece piece;
    const unsigned char *values;
    piece_sink *sink;
    void *context;
};

static bool deliver_box(const struct box *box, void *context)
{
    struct delivery *delivery = context;
    delivery->piece.start = box->start;
    delivery->piece.count = box->count;
    unsigned char *place = delivery->sink(&delivery->piece, delivery->context);
    if (!place)
        return false;
    size_t bytes = piece_bytes(&delivery->piece);
    memcpy(place, delivery->values, bytes);
    delivery->values += bytes;
    return true;
}

static bool deliver_strands(const struct selection *file, struct delivery *delivery)
{
    struct piece *piece = &delivery->piece;
    size_t width = piece_width(piece);
    uint64_t start[MAX_RANK];
    copy_coordinates(file->rank, start, file->start);
    piece->start = start;
    piece->step = file->step;
    struct lattice lattice;
    lattice_init(&lattice, width);
    lattice_add(&lattice, file->elements / file->short_block, width, width * file->short_block);
    for (uint64_t strand = 0; strand < file->short_block; strand++, start[file->rank - 1]++) {
        unsigned char *place = delivery->sink(piece, delivery->context);
        if (!place)
            return false;
        lattice_copy(&lattice, place, delivery->values + strand * width);
    }
    return true;
}

static bool deliver(const struct request *write, const unsigned char *staged, piece_sink *sink,
                    void *context)
{
    const struct selection *file = &write->file, *memory = &write->memory;
    size_t element = write->handle->dataset->layout->element;
    struct piece piece = {.rank = file->rank,
                          .element = element,
                          .start = file->start,
                          .count = file->count,
                          .step = file->form == STRIDED ? file->step : NULL,
                          .n_fields = write->conversion->n_fields,
                          .fields = write->conversion->fields};
    if (file->form == SCATTERED) {
        if (!staged)
            staged = (const unsigned char *)write->buffer +
                     linear_index(memory->rank, memory->dims, memory->start) * element;
        struct delivery delivery = {piece, staged, sink, context};
        return file->short_block ? deliver_strands(file, &delivery)
                                 : selection_each_box(file, deliver_box, &delivery);
    }
    unsigned char *place = sink(&piece, context);
    if (place && staged)
        memcpy(place, staged, piece_bytes(&piece));
    else if (place)
        selection_gather(memory, write->memory_type, element, write->buffer, place);
    return place;
}

bool request_deliver(const struct request *write, piece_sink *sink, void *context)
{
    size_t bytes = staging_bytes(write);
    if (!bytes)
        return deliver(write, NULL, sink, context);

    alignas(max_align_t) unsigned char on_stack[STACK_STAGING];
    unsigned char *staged = bytes > STACK_STAGING ? memory_alloc(bytes) : on_stack;
    const struct conversion *conversion = write->conversion;
    bool delivered = staged &&
                     selection_gather(&write->memory, write->memory_type, conversion->memory_size,
                                      write->buffer, staged) &&
                     conversion_apply(write->handle->dataset->layout, conversion,
                                      write->file.elements, staged) &&
                     deliver(write, staged, sink, context);
    if (staged != on_stack)
        memory_free(staged);
    return delivered;
}
