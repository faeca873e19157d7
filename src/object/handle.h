/* Our wrapper around an object of the connector below. */
#pragma once

#include "host/metadata.h"
#include "object/file.h"

struct handle {
    const struct handle *self; /* tells it from an object that is not ours */
    void *below;
    struct open_file *open_file;
    struct file *file; /* its dataset's, or else its open file's, which may be NULL */
    H5I_type_t type;
    bool opened_file; /* it came from H5Fopen, H5Fcreate or H5Freopen */
    bool nameless;    /* native would search the whole file for a name */
    uint64_t serial;
    struct path *path; /* the names by which it was reached, if known */

    struct dataset *dataset;
    struct link in_dataset;

    /* Once the program has closed it: */
    union {
        struct table_node by_path; /* if it is held */
        struct link in_postponed;  /* see drain_postpones_close */
    };
    void (*close)(struct handle *, hid_t dxpl);
};

/* The names along which a handle was reached from some earlier one. */
struct path {
    uint64_t anchor, epoch, hash;
    size_t size, last_name;
    char names[]; /* each with its terminator */
};

enum {
    NAME_MAX_BYTES = 1024
};

static inline const struct lower *lower_of(const struct handle *handle)
{
    return &handle->open_file->lower;
}

/* Calls a callback of the connector below, during which the handle's file is busy. */
#define BELOW_OR(failure, handle, callback, ...)                                                   \
    __extension__({                                                                                \
        struct file *busy = (handle)->file;                                                        \
        if (busy)                                                                                  \
            busy->calls_below++;                                                                   \
        __auto_type result = LOWER_OR(failure, lower_of(handle), callback, __VA_ARGS__);           \
        if (busy)                                                                                  \
            busy->calls_below--;                                                                   \
        result;                                                                                    \
    })
#define BELOW(handle, callback, ...) BELOW_OR(-1, handle, callback, __VA_ARGS__)
#define BELOW_OBJECT(handle, callback, ...) BELOW_OR((void *)NULL, handle, callback, __VA_ARGS__)

/* The same on the handle's own object, with the default transfer list. */
#define ASK_BELOW(handle, callback, ...)                                                           \
    BELOW(handle, callback, (handle)->below, __VA_ARGS__, *h5.default_dxpl, NULL)

/* Allocated before the object below is made, so that running out of memory changes nothing.
 * NULL comes with an error. */
struct handle *handle_new(struct open_file *open_file, H5I_type_t type);

/* Returns the handle around `below`, or frees it and returns NULL if that is NULL. */
struct handle *handle_adopt(struct handle *handle, void *below);

void handle_free(struct handle *handle);

/* Its type, token, file number and link count. */
herr_t handle_info(const struct handle *handle, H5O_info2_t *info);

/* The file that the object really lies in, which may be behind a link or a mount. NULL if the
 * program has not opened that one, and has no dataset of it. */
struct file *handle_real_file(const struct handle *handle);

/* Before calls of our own that read metadata. End them with metadata_restore. */
struct metadata_mode handle_read_alone(const struct handle *handle);

herr_t handle_flush_file(const struct handle *handle);

/* For messages and the report. The first asks HDF5 nothing. */
const char *handle_last_name(const struct handle *handle);
void handle_name(const struct handle *handle, char name[NAME_MAX_BYTES]);

/* Adds a dataset's counters to its file and its report. */
void handle_report(const struct handle *handle, const struct counters *counters);

/* The rest ask the connector below about a dataset. */

/* An identifier for the caller to close, or a negative one. */
hid_t handle_dataset_get(const struct handle *handle, H5VL_dataset_get_t what);

/* Returns the rank, or a negative number. */
int handle_extent(const struct handle *handle, uint64_t *dims, uint64_t *max_dims);

H5D_space_status_t handle_space_status(const struct handle *handle);
