/* Our wrapper around an object of the connector below. */
#pragma once

#include "defer/file.h"
#include "host/metadata.h"

struct handle {
    const struct handle *self; /* tells it from an object that is not ours */
    void *below;
    struct origin *origin;
    H5I_type_t type;
    bool opened_file; /* it came from H5Fopen, H5Fcreate or H5Freopen */
    bool nameless;    /* native would search the whole file for a name */
    uint64_t serial;
    struct path *path; /* the names by which it was reached, if known */

    /* For datasets: */
    struct dataset *dataset;
    struct link in_dataset;
    struct table_node by_path;
};

enum {
    NAME_MAX_BYTES = 1024
};

static inline const struct lower *lower_of(const struct handle *handle)
{
    return &handle->origin->lower;
}

/* Allocated before the object below is made, so that running out of memory changes nothing.
 * NULL comes with an error. */
struct handle *handle_new(struct origin *origin, H5I_type_t type);

/* Returns the handle around `below`, or frees it and returns NULL if that is NULL. */
struct handle *handle_adopt(struct handle *handle, void *below);

void handle_free(struct handle *handle);

herr_t handle_get(const struct handle *handle, H5VL_object_get_args_t *args);

/* The file that the object really lies in, which may be behind a link or a mount. NULL if the
 * program has not opened that one, and has no dataset of it. */
struct file *handle_file(const struct handle *handle);

/* Before calls of our own that read metadata. End them with metadata_restore. */
struct metadata_mode handle_read_alone(const struct handle *handle);

herr_t handle_flush_file(const struct handle *handle);

/* For messages and the report. */
void handle_name(const struct handle *handle, char name[NAME_MAX_BYTES]);
