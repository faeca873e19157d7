#include "defer/path.h"

#include "base/memory.h"

#include <string.h>

struct path {
    uint64_t anchor, epoch, hash;
    size_t size, last_name;
    char names[]; /* each with its terminator */
};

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
    if (!parent->origin->file || !parent->origin->file->writable)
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

const char *path_name(const struct path *path)
{
    return path->names + path->last_name;
}

void paths_forget(void)
{
    epoch++;
}

void path_index(struct handle *handle)
{
    if (handle->path)
        table_add(&indexed, &handle->by_path, handle->path->hash);
}

void path_unindex(struct handle *handle)
{
    if (handle->path)
        table_remove(&indexed, &handle->by_path);
}

struct handle *path_find(const struct handle *parent, const char *name)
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
