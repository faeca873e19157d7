#include "buffer/held.h"

#include "base/memory.h"

#include <string.h>

size_t held_bytes;
static uint64_t epoch;
static struct table indexed;

/* A handle's path, or an empty one that starts at the handle itself. */
static const struct path *prefix_of(const struct handle *handle, struct path *empty)
{
    if (handle->path && handle->path->epoch == epoch)
        return handle->path;
    *empty = (struct path){.anchor = handle->serial, .hash = handle->serial};
    return empty;
}

void path_set(struct handle *child, const struct handle *parent, const char *name)
{
    if (!parent->file || parent->open_file->file->restrictions & READ_ONLY)
        return;
    struct path empty;
    const struct path *prefix = prefix_of(parent, &empty);
    size_t size = strlen(name) + 1;
    struct path *path = child->path = memory_alloc(sizeof *path + prefix->size + size);
    if (!path)
        return;
    *path = (struct path){prefix->anchor, epoch, hash_bytes(prefix->hash, name, size),
                          prefix->size + size, prefix->size};
    memcpy(path->names, prefix->names, prefix->size);
    memcpy(path->names + prefix->size, name, size);
}

void paths_forget(void)
{
    epoch++;
}

struct handle *held_find(const struct handle *parent, const char *name)
{
    if (!indexed.count)
        return NULL;
    struct path empty;
    const struct path *prefix = prefix_of(parent, &empty);
    size_t size = strlen(name) + 1;
    uint64_t hash = hash_bytes(prefix->hash, name, size);
    for (struct table_node *node = NULL; (node = table_find(&indexed, hash, node));) {
        struct handle *handle = OWNER(node, struct handle, by_path);
        const struct path *path = handle->path;
        if (path->epoch == epoch && path->anchor == prefix->anchor &&
            path->size == prefix->size + size &&
            memcmp(path->names, prefix->names, prefix->size) == 0 &&
            memcmp(path->names + prefix->size, name, size) == 0)
            return handle;
    }
    return NULL;
}

static bool is_indexed(const struct handle *handle)
{
    return handle->path && !(handle->file->restrictions & NO_REOPENING);
}

void held_add(struct handle *handle, size_t charge)
{
    struct dataset *dataset = handle->dataset;
    if (is_indexed(handle))
        table_add(&indexed, &handle->by_path, handle->path->hash);
    dataset->held = handle;
    dataset->held_charge = charge;
    dataset->usage.reopened = true;
    held_bytes += charge;
    memory_charge(charge);
    list_append(&dataset->file->held, &dataset->in_held);
}

struct handle *held_take(struct dataset *dataset)
{
    struct handle *handle = dataset->held;
    if (is_indexed(handle))
        table_remove(&indexed, &handle->by_path);
    list_remove(&dataset->in_held);
    memory_refund(dataset->held_charge);
    held_bytes -= dataset->held_charge;
    dataset->held = NULL;
    return handle;
}

static void fail_to_close(const struct handle *handle)
{
    struct file *file =
        handle->file && handle->file->handles ? handle->file : handle->open_file->file;
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (file)
        file_fail(file, handle_last_name(handle), cause);
    else
        errors_print("cannot close a dataset: %s", cause);
}

/* HDF5 crashes after a connector fails to close a dataset, so the failure waits for the file. */
void close_below(struct handle *handle, hid_t dxpl)
{
    if (handle->dataset && dataset_has_one_handle(handle->dataset))
        dataset_report(handle->dataset);
    if (BELOW(handle, dataset_cls.close, handle->below, dxpl, NULL) < 0)
        fail_to_close(handle);
    dataset_detach(handle);
}
