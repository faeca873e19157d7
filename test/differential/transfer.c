#include "transfer.h"

#include <stdlib.h>

struct entry {
    struct handle *handle;
    const struct type *type;
    struct selection file, memory;
    void *buffer;
};

const struct type *any_memory_type(const struct dataset *dataset)
{
    return one_in(dataset->type->family == RECORD ? 2 : 3) ? any_relative(dataset->type)
                                                           : dataset->type;
}

static struct entry prepare(enum direction direction, struct entry entry)
{
    const struct dataset *dataset = entry.handle->dataset;
    /* Native takes some fields of every element for a full overwrite, and skips the fill. It makes
     * the same mistake with any converted write through a virtual dataset. */
    bool whole = entry.file.selected == product(dataset->rank, dataset->dims);
    if (direction == WRITE && ((entry.type->partial && whole) || dataset->layout == H5D_VIRTUAL))
        entry.type = dataset->type;
    NOTE("d%d as %s", entry.handle->name, entry.type->name);
    size_t element = entry.type->size + (is_flat(entry.type) ? 0 : POINTEE_SIZE);
    entry.buffer = malloc(MAX(entry.memory.extent * element, 1));
    if (direction == WRITE)
        values_make(entry.type, entry.buffer, entry.memory.extent, entry.handle->id);
    else
        values_prepare_read(entry.type, entry.buffer, entry.memory.extent);
    return entry;
}

static void finish(enum direction direction, const struct entry *entry)
{
    if (direction == READ) {
        values_observe(entry->type, entry->buffer, entry->memory.extent);
    } else {
        if (is_flat(entry->type))
            observe_bytes("the caller's buffer after a write", entry->buffer,
                          MIN(entry->memory.extent * entry->type->size, 256));
        values_ruin(entry->type, entry->buffer, entry->memory.extent);
    }
    free(entry->buffer);
    selection_close(entry->memory);
    selection_close(entry->file);
}

static H5T_conv_ret_t on_overflow(H5T_conv_except_t kind, hid_t from, hid_t to, void *source,
                                  void *destination, void *unused)
{
    (void)from, (void)to, (void)source, (void)destination, (void)unused;
    observe("conversion exception", kind);
    return H5T_CONV_UNHANDLED;
}

/* Moves a regular file selection into the transfer list. */
static bool select_in_list(hid_t dxpl, hid_t space)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    return space != H5S_ALL && H5Sget_select_type(space) == H5S_SEL_HYPERSLABS &&
           H5Sget_regular_hyperslab(space, start, stride, count, block) >= 0 &&
           H5Pset_dataset_io_hyperslab_selection(dxpl, H5Sget_simple_extent_ndims(space),
                                                 H5S_SELECT_SET, start, stride, count, block) >= 0;
}

static hid_t unusual_transfer_list(const struct entry *entry, hid_t *file_space)
{
    hid_t dxpl = H5Pcreate(H5P_DATASET_XFER);
    unsigned kind = below(6);
    /* A transform of a foreign type fails late, and may leave a blank chunk in native's cache. */
    const struct type *type = entry->type;
    if (kind < 2 && type->family == NUMBER &&
        H5Tget_order(type->id) == H5Tget_order(H5T_NATIVE_INT) &&
        H5Tget_precision(type->id) == 8 * type->size &&
        entry->handle->dataset->layout != H5D_VIRTUAL) {
        NOTE("with a transform");
        H5Pset_data_transform(dxpl, kind ? "x/2+1" : "x-3");
    } else if (kind == 2) {
        NOTE("with a conversion callback");
        H5Pset_type_conv_cb(dxpl, on_overflow, NULL);
    } else if (kind == 3) {
        NOTE("with a small conversion buffer");
        H5Pset_buffer(dxpl, MAX(256, entry->file.selected), NULL, NULL);
    } else if (kind == 4 && select_in_list(dxpl, *file_space)) {
        NOTE("with H5S_PLIST");
        *file_space = H5S_PLIST;
    }
    return dxpl;
}

static hid_t event_set(void)
{
    static hid_t events;
    if (!events)
        events = H5EScreate();
    return events;
}

static void await_events(void)
{
    size_t running;
    hbool_t failed;
    CALL(H5ESwait(event_set(), H5ES_WAIT_FOREVER, &running, &failed));
    VALUE(running + failed);
}

void transfer(enum direction direction, struct handle *handle, const struct type *type,
              struct selection file)
{
    struct entry entry =
        prepare(direction, (struct entry){handle, type, file,
                                          select_memory(handle->dataset, file, true), NULL});
    hid_t id = handle->id, memory = entry.memory.space, space = file.space;
    hid_t dxpl = one_in(30) ? unusual_transfer_list(&entry, &space) : H5P_DEFAULT;
    /* A type that lives for this call alone, as h5py's do. */
    hid_t short_lived = 0;
    if (one_in(10))
        short_lived = entry.type == handle->dataset->type && is_flat(entry.type)
                          ? H5Dget_type(id)
                          : H5Tcopy(entry.type->id);
    hid_t type_id = short_lived ? short_lived : entry.type->id;

    bool async = one_in(20);
    SAY("%s%s", direction == WRITE ? "H5Dwrite" : "H5Dread", async ? "_async" : "");
    if (!async) {
        if (direction == WRITE)
            CALL(H5Dwrite(id, type_id, memory, space, dxpl, entry.buffer));
        else
            CALL(H5Dread(id, type_id, memory, space, dxpl, entry.buffer));
    } else {
        if (direction == WRITE)
            CALL(H5Dwrite_async(id, type_id, memory, space, dxpl, entry.buffer, event_set()));
        else
            CALL(H5Dread_async(id, type_id, memory, space, dxpl, entry.buffer, event_set()));
        await_events();
    }
    release(&short_lived);
    release(&dxpl);
    finish(direction, &entry);
}

void transfer_batch(enum direction direction, size_t count, struct handle **handles,
                    const struct selection *files)
{
    struct entry entries[MAX_BATCH];
    hid_t ids[MAX_BATCH], types[MAX_BATCH], memories[MAX_BATCH], spaces[MAX_BATCH];
    void *buffers[MAX_BATCH];
    for (size_t i = 0; i < count; i++) {
        /* Native crashes on H5S_BLOCK behind an entry that it rejects. */
        struct selection memory = select_memory(handles[i]->dataset, files[i], false);
        const struct type *type = any_memory_type(handles[i]->dataset);
        entries[i] = prepare(direction, (struct entry){handles[i], type, files[i], memory, NULL});
        ids[i] = handles[i]->id;
        types[i] = entries[i].type->id;
        memories[i] = memory.space;
        spaces[i] = files[i].space;
        buffers[i] = entries[i].buffer;
    }
    SAY("%s_multi, %zu entries", direction == WRITE ? "H5Dwrite" : "H5Dread", count);
    const void **sources = (const void **)buffers;
    if (direction == READ) {
        CALL(H5Dread_multi(count, ids, types, memories, spaces, H5P_DEFAULT, buffers));
    } else if (!one_in(8)) {
        CALL(H5Dwrite_multi(count, ids, types, memories, spaces, H5P_DEFAULT, sources));
    } else {
        CALL(H5Dwrite_multi_async(count, ids, types, memories, spaces, H5P_DEFAULT, sources,
                                  event_set()));
        await_events();
    }
    for (size_t i = 0; i < count; i++)
        finish(direction, &entries[i]);
}

void read_whole(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    observe_extent(handle);
    hsize_t total = product(dataset->rank, dataset->dims);
    struct selection all = {H5S_ALL, total, total};
    NOTE("all of %s", tuple(dataset->rank, dataset->dims));
    struct entry entry = prepare(READ, (struct entry){handle, dataset->type, all, all, NULL});
    SAY("H5Dread");
    CALL(H5Dread(handle->id, entry.type->id, H5S_ALL, H5S_ALL, H5P_DEFAULT, entry.buffer));
    finish(READ, &entry);
}
