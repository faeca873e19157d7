/* Device memory is copied to a stage in pinned memory, and the engine is given that instead.
 *
 * If a call's device data fits the stage, it stays one call. Otherwise each large entry goes in
 * pieces, and one last call takes the rest. On a collective call the pieces are independent and the
 * last call is always made, since other ranks may have host memory or no CUDA at all. */
#include "gpu/transfer.h"

#include "base/memory.h"
#include "buffer/budget.h"
#include "buffer/drain.h"
#include "gpu/driver.h"
#include "gpu/series.h"
#include "gpu/staging.h"
#include "host/dxpl.h"
#include "object/history.h"

enum {
    PIECE_BYTES = 8 << 20,
    WINDOW_BYTES = 1 << 20,
    LEAST_STAGE = 4 << 10,
    ALIGNMENT = 16,
    BUDGET_WITHOUT_FILE = 64 << 20
};

struct call {
    const struct transfer *asked;
    struct file *file; /* NULL where the connector only passes calls on */
    uint64_t budget;
    bool writing, collective;

    struct device_entry entry; /* large, so only the latest is kept */
    size_t entry_index;

    uint64_t bytes; /* of device data */
    size_t largest_element;
    bool scattered, has_pointers;

    struct stage stage;
    bool in_pieces;

    struct transfer last;
    hid_t *made; /* for each entry asked for, the space that we made or 0 */
};

static struct device_entry *entry_at(struct call *call, size_t i)
{
    if (call->entry_index != i && device_entry_decode(&call->entry, call->asked, i) < 0)
        return NULL;
    call->entry_index = i;
    return &call->entry;
}

static uint64_t staged_bytes(const struct device_entry *entry)
{
    return (entry->elements * entry->element + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The pieces of a collective call are independent, and other ranks do not make them. */
static bool can_split(const struct call *call, const struct device_entry *entry)
{
    if (!entry->located || !call->collective)
        return entry->located;
    const struct file *file = call->file;
    if (!file || (call->writing && file->restrictions & COLLECTIVE_ONLY))
        return false;
    if (!call->writing && !file->collective_metadata)
        return true;
    struct dataset *dataset = entry->request.handle->dataset;
    const struct layout *layout = dataset ? dataset_layout_alone(dataset) : NULL;
    return layout && !(layout->chunked && file->collective_metadata) && !layout->filtered;
}

static herr_t survey(struct call *call)
{
    for (size_t i = 0; i < call->asked->count; i++) {
        const struct device_entry *entry = entry_at(call, i);
        if (!entry)
            return -1;
        struct dataset *dataset = dataset_of(entry->request.handle);
        if (dataset && dataset->file != call->file)
            return FAIL(bad_value, "the datasets of one call must be in one file");
        if (!entry->elements)
            continue;
        if (entry->elements > (UINT64_MAX / 4 - call->bytes) / entry->element)
            return FAIL(bad_value, "the selection is larger than any device's memory");
        call->bytes += staged_bytes(entry);
        call->largest_element = max_u64(call->largest_element, entry->element);
        call->scattered |= !selection_is_run(&entry->request.memory);
        call->has_pointers |= !type_is_plain(entry->request.memory_type, &(bool){false});
    }
    return 0;
}

static uint64_t unsplittable_bytes(struct call *call)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < call->asked->count; i++) {
        const struct device_entry *entry = entry_at(call, i);
        if (entry && entry->elements && !can_split(call, entry))
            bytes += staged_bytes(entry);
    }
    return bytes;
}

static bool has_room(const struct call *call, size_t size)
{
    if (size <= staging_size() || !call->file)
        return true;
    staging_trim();
    budget_last_resort = staging_trim;
    return budget_make_room(call->file, size);
}

/* Sizes are powers of two where they can be, so that the block is seldom pinned anew. */
static herr_t take_stage(struct call *call)
{
    size_t piece = min_u64(PIECE_BYTES, call->budget / 8), size = LEAST_STAGE;
    size_t window = call->scattered ? min_u64(WINDOW_BYTES, call->budget / 32) : 0;
    size_t most_at_once = call->collective ? call->budget / 2 : piece;
    call->in_pieces = call->bytes > most_at_once;
    while (size < min_u64(call->bytes, most_at_once))
        size *= 2;
    size = call->in_pieces ? 2 * piece : min_u64(size, most_at_once);
    while (size > LEAST_STAGE && !has_room(call, size + window))
        size /= 2;

    call->in_pieces |= call->bytes > size;
    if (call->in_pieces)
        size = max_u64(size, max_u64(unsplittable_bytes(call), 2 * call->largest_element));
    unsigned char *block = staging_take(size + window);
    if (!block)
        return FAIL(bad_value, "no host memory to stage %zu bytes of device memory", size);
    call->stage = (struct stage){block, size, {window ? block + size : NULL, window}};
    return 0;
}

static void give_stage_back(const struct call *call)
{
    if (call->stage.data)
        staging_give_back();
    if (staging_size() > call->budget / 3)
        staging_trim();
}

static bool goes_in_pieces(const struct call *call, const struct device_entry *entry)
{
    return call->in_pieces && entry->elements && can_split(call, entry);
}

static herr_t transfer_alone(struct call *call, struct device_entry *entry)
{
    struct independent_io io = independent_begin(call->asked->dxpl);
    herr_t status = device_transfer_in_pieces(entry, &call->stage, io.dxpl, call->writing);
    independent_end(io);
    /* With mpi=relaxed they may have been buffered, where other ranks cannot see them. */
    if (call->writing && entry->request.handle->dataset)
        drain_dataset(entry->request.handle->dataset, DRAIN_ORDER);
    return status;
}

static herr_t transfer_pieces(struct call *call)
{
    for (size_t i = 0; call->in_pieces && i < call->asked->count; i++) {
        struct device_entry *entry = entry_at(call, i);
        if (!entry)
            return -1;
        if (goes_in_pieces(call, entry) &&
            (call->collective ? transfer_alone(call, entry)
                              : device_transfer_in_pieces(entry, &call->stage, call->asked->dxpl,
                                                          call->writing)) < 0)
            return -1;
    }
    return 0;
}

static herr_t copy_entry(struct call *call, struct device_entry *entry, unsigned char *packed,
                         bool to_device)
{
    if (device_entry_enter(entry) < 0)
        return -1;
    struct cursor cursor = {&entry->request.memory};
    herr_t status = device_copy(entry, &cursor, entry->elements, packed,
                                to_device ? NULL : &call->stage.window);
    status = device_entry_leave(entry, status);
    cursor_close(&cursor);
    return status;
}

/* Copies the entries that go whole between the device and their places on the stage. */
static herr_t copy_whole_entries(struct call *call, bool to_device)
{
    unsigned char *packed = call->stage.data;
    for (size_t i = 0; i < call->asked->count; i++) {
        struct device_entry *entry = entry_at(call, i);
        if (!entry)
            return -1;
        if (!entry->elements || goes_in_pieces(call, entry))
            continue;
        if (copy_entry(call, entry, packed, to_device) < 0)
            return -1;
        packed += staged_bytes(entry);
    }
    return 0;
}

static bool is_packed(const struct selection *memory)
{
    return selection_is_run(memory) && !linear_index(memory->rank, memory->dims, memory->start);
}

/* Native maps chunks much faster if the buffer has the shape of the file selection. */
static hid_t packed_space(const struct device_entry *entry)
{
    return entry->located && entry->request.file.form != SCATTERED
               ? h5.H5Screate_simple((int)entry->request.file.rank, entry->request.file.count, NULL)
               : h5.H5Screate_simple(1, &entry->elements, NULL);
}

static hid_t empty_space(struct handle *handle)
{
    hid_t space = history_space(handle);
    if (space >= 0)
        h5.H5Sselect_none(space);
    return space;
}

/* Lists the host entries and the staged ones. A collective call keeps the others too, emptied. */
static herr_t list_last_call(struct call *call, bool staged)
{
    const struct transfer *asked = call->asked;
    struct transfer *last = &call->last;
    unsigned char *packed = call->stage.data;
    for (size_t i = 0; i < asked->count; i++) {
        const struct device_entry *entry = entry_at(call, i);
        if (!entry)
            return -1;
        bool omitted = entry->elements && (!staged || goes_in_pieces(call, entry));
        if (omitted && !call->collective)
            continue;
        size_t n = last->count++;
        last->handles[n] = asked->handles[i];
        last->types[n] = asked->types[i];
        last->memory_spaces[n] = asked->memory_spaces[i];
        last->file_spaces[n] = asked->file_spaces[i];
        last->buffers[n] = asked->buffers[i];
        if (omitted) {
            last->memory_spaces[n] = last->file_spaces[n] = call->made[i] =
                empty_space(entry->request.handle);
        } else if (entry->elements) {
            if (!is_packed(&entry->request.memory))
                last->memory_spaces[n] = call->made[i] = packed_space(entry);
            last->buffers[n] = packed;
            packed += staged_bytes(entry);
        }
        if (call->made[i] < 0)
            return -1;
    }
    return 0;
}

static herr_t make_last_call(struct call *call, bool staged)
{
    size_t count = call->asked->count;
    hid_t few_ids[4] = {0}, *ids = count == 1 ? few_ids : memory_zalloc(count * sizeof few_ids);
    struct handle *handle, **handles = count == 1 ? &handle : memory_alloc(count * sizeof(void *));
    void *buffer, **buffers = count == 1 ? &buffer : memory_alloc(count * sizeof buffer);
    herr_t status = ids && handles && buffers ? 0 : FAIL(bad_value, "out of memory");
    if (ids && handles && buffers) {
        call->made = ids + 3 * count;
        call->last = (struct transfer){
            0, handles, ids, ids + count, ids + 2 * count, call->asked->dxpl, buffers};
        status = list_last_call(call, staged);
        if (status >= 0 && call->last.count)
            status = call->writing ? route_write(&call->last) : route_read(&call->last);
        for (size_t i = 0; i < count; i++)
            close_keeping_errors(h5.H5Sclose, call->made[i]);
    }
    if (count > 1) {
        memory_free(ids);
        memory_free(handles);
        memory_free(buffers);
    }
    return status;
}

static herr_t stage_and_transfer(struct call *call)
{
    herr_t status = 0;
    if (call->has_pointers)
        status = FAIL(bad_value, "variable-length data and references cannot be in device memory: "
                                 "copy them to the host");
    /* A read fetches too, since HDF5 may leave fields or whole elements as they are. */
    else if (call->bytes && (take_stage(call) < 0 || transfer_pieces(call) < 0 ||
                             copy_whole_entries(call, false) < 0))
        status = -1;

    if (status >= 0) {
        status = make_last_call(call, true);
    } else if (call->collective) {
        KEEPING_ERRORS(make_last_call(call, false));
    }
    return status >= 0 && !call->writing ? copy_whole_entries(call, true) : status;
}

static herr_t transfer_device_memory(const struct transfer *transfer, bool writing)
{
    struct file *file = transfer_file(transfer);
    struct call call = {
        .asked = transfer,
        .file = file,
        .budget = file ? file->budget : BUDGET_WITHOUT_FILE,
        .writing = writing,
        .collective = (!file || file->ranks == MANY_RANKS || !file->handles) &&
                      dxpl_is_collective(transfer->dxpl),
        .entry_index = SIZE_MAX,
    };
    /* Native too refuses bad arguments before it communicates. */
    if (survey(&call) < 0)
        return -1;
    herr_t status = stage_and_transfer(&call);
    give_stage_back(&call);
    return status;
}

/* Also waits for earlier GPU work on pinned and managed memory, which then counts as the host's. A
 * thread with no context has no default stream to wait for, so a failure to wait is not ours. */
static bool has_device_memory(const struct transfer *transfer)
{
    bool device = false, shared = false;
    for (size_t i = 0; i < transfer->count; i++) {
        enum cuda_kind kind = cuda_classify(transfer->buffers[i]).kind;
        device |= kind == CUDA_DEVICE;
        shared |= kind == CUDA_SHARED;
    }
    if (shared)
        cuda_wait();
    return device;
}

herr_t gpu_transfer(const struct transfer *transfer, bool writing)
{
    if (driver_present() && has_device_memory(transfer))
        return transfer_device_memory(transfer, writing);
    return writing ? route_write(transfer) : route_read(transfer);
}
