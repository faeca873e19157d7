#include "defer/write.h"

#include "base/memory.h"
#include "defer/reports.h"
#include "defer/transfer.h"
#include "log/lattice.h"

#include <stdalign.h>
#include <string.h>

enum {
    STACK_STAGING = 4096
};

bool locate(const struct profile *profile, hid_t file_space, struct selection *selection)
{
    if (file_space == H5S_ALL) {
        selection_all(selection, profile->rank, profile->dims);
        return selection->elements > 0;
    }
    /* Native takes a selection in another extent too, and where it lands depends on the layout. */
    return space_is_identifier(file_space) && selection_decode(selection, file_space) &&
           selection->rank == profile->rank &&
           same_coordinates(profile->rank, selection->dims, profile->dims);
}

uint64_t chunk_bytes_touched(const struct profile *profile, const struct selection *file)
{
    uint64_t bytes = profile->element;
    for (unsigned d = 0; d < profile->rank; d++) {
        uint64_t size = profile->chunk[d], end = (file->end[d] + size - 1) / size * size;
        bytes *= min_u64(end, profile->max_dims[d]) - file->start[d] / size * size;
    }
    return bytes;
}

static bool decode_memory(struct write *write)
{
    if (write->memory_space == H5S_ALL)
        write->memory = write->file;
    else if (write->memory_space == H5S_BLOCK)
        selection_all(&write->memory, 1, &write->file.elements);
    else if (!space_is_identifier(write->memory_space) ||
             !selection_decode_memory(&write->memory, write->memory_space))
        return false;
    return write->memory.elements == write->file.elements;
}

bool write_examine(struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    const struct profile *profile = profile_of(dataset);
    if (!profile)
        return write_refuse(write, FORWARD_MEMORY);
    if (!profile->bufferable)
        return write_refuse(write, profile->obstacle);
    write->located = locate(profile, write->file_space, &write->file);
    if (!write->located || !write->buffer || !decode_memory(write))
        return write_refuse(write, FORWARD_SELECTION);
    return write_examine_type(write);
}

bool write_examine_type(struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    if (!(write->conversion = conversion_from(dataset, write->memory_type)))
        return write_refuse(write, FORWARD_TYPE);
    return transfer_allows_buffering(write->dxpl, dataset->profile, write->conversion) ||
           write_refuse(write, FORWARD_TRANSFER);
}

/* Otherwise the values go from the program's buffer straight to the sink, and nothing can fail. */
static size_t staging_bytes(const struct write *write)
{
    if (write->conversion->identical && write->memory.form != SCATTERED &&
        (write->file.form != SCATTERED || selection_is_run(&write->memory)))
        return 0;
    return conversion_bytes(write->handle->dataset->profile, write->conversion,
                            write->file.elements);
}

size_t write_staging_bytes(const struct write *write)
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

static bool deliver(const struct write *write, const unsigned char *staged, piece_sink *sink,
                    void *context)
{
    const struct selection *file = &write->file, *memory = &write->memory;
    size_t element = write->handle->dataset->profile->element;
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

bool write_deliver(const struct write *write, piece_sink *sink, void *context)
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
                     conversion_apply(write->handle->dataset->profile, conversion,
                                      write->file.elements, staged) &&
                     deliver(write, staged, sink, context);
    if (staged != on_stack)
        memory_free(staged);
    return delivered;
}

static uint64_t elements_of(const struct write *write)
{
    if (write->located)
        return write->file.elements;
    hid_t space = write->file_space == H5S_ALL || write->file_space == H5S_PLIST
                      ? write->memory_space
                      : write->file_space;
    if (space != H5S_ALL && space != H5S_BLOCK)
        return (uint64_t)inspect_selected(space);

    const struct dataset *dataset = write->handle->dataset;
    if (dataset && dataset->created_elements && !dataset->resized)
        return dataset->created_elements;
    struct quiet quiet = quiet_begin();
    space = dataset_get(write->handle, H5VL_DATASET_GET_SPACE);
    hssize_t elements = inspect_selected(space);
    h5.H5Sclose(space);
    quiet_end(quiet);
    return elements > 0 ? (uint64_t)elements : 0;
}

static uint64_t count_in(const struct write *write, const struct profile *profile,
                         struct counters *counters)
{
    size_t element =
        profile && profile->bufferable ? profile->element : inspect_type_size(write->memory_type);
    uint64_t bytes = elements_of(write) * element;
    counters->count[COUNT_WRITES_IN]++;
    counters->count[COUNT_BYTES_IN] += bytes;
    return bytes;
}

void write_count_buffered(const struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    dataset->written = true;
    count_in(write, dataset->profile, &dataset->counters);
}

static void count_forwarded(const struct write *write, const struct profile *profile,
                            struct counters *counters)
{
    counters->count[COUNT_BYTES_OUT] += count_in(write, profile, counters);
    counters->count[COUNT_WRITES_OUT]++;
    counters->forwards[write->reason]++;
}

void write_count_forwarded(const struct write *write)
{
    const struct handle *handle = write->handle;
    if (handle->dataset) {
        count_forwarded(write, handle->dataset->profile, &handle->dataset->counters);
    } else if (handle->origin->file) {
        struct counters counters = {0};
        count_forwarded(write, NULL, &counters);
        reports_add(handle->origin->file, handle, &counters);
    }
}
