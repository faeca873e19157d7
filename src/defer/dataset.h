/* What the connector knows of a dataset. It belongs to the dataset's identity, not to a handle.
 *
 * Invariants, which dataset_check asserts:
 * 1. A dataset has at least one handle, and goes with its last. Only the identity of a damaged
 *    one stays, so that it is still damaged when it is opened again.
 * 2. It is pending if it has buffered data or a buffered extent.
 * 3. A held handle is one that the program has closed and we have not. It exists only while the
 *    dataset is pending or journaled, since HDF5 does not flush datasets that have no identifier.
 */
#pragma once

#include "defer/handle.h"
#include "log/log.h"

/* How the program has treated a dataset. It outlives the dataset's last handle for a while. */
struct habits {
    bool reopened;
    uint8_t strikes; /* drains in a row that merged too little to pay */
    uint16_t aside;  /* writes still to forward before trying again */
};

struct dataset {
    struct table_node by_identity;
    struct link in_file, handles, in_pending, in_held, in_grown;
    struct file *file;
    H5O_token_t token;
    hid_t access; /* the access list that opened it, or H5P_DEFAULT */

    struct handle *held;
    size_t held_charge;
    struct habits habits;
    uint64_t epoch; /* see profiles_distrust */
    uint64_t batch; /* the last H5Dwrite_multi that named it */

    bool created, created_filtered, default_creation;
    uint64_t created_elements; /* for counting a write of everything, until it is resized */
    bool known_real;           /* as against virtual */
    bool written, resized;
    bool cached_below; /* native may have cached some of its data */
    bool mapped;       /* see mapped.h */
    bool inherited;    /* see inherit.h */
    bool damaged;      /* buffered data failed to reach it */

    struct profile *profile; /* NULL until it is worth learning */
    struct log log;
    uint64_t writes_logged;
    bool emitted; /* since caches_flush */
    bool corked;  /* until its last close, by H5Odisable_mdc_flushes */

    unsigned journal_slot; /* for src/mpi; 0 unless the dataset is journaled */
    bool read_alone;       /* or shrunk: on a shared file, native may have cached chunks of it */
    struct counters counters;
};

/* Finds or makes the handle's dataset. NULL means that it cannot be told from any other. */
struct dataset *dataset_attach(struct handle *handle, bool created);

static inline struct dataset *dataset_of(struct handle *handle)
{
    return handle->dataset || !handle->origin->file ? handle->dataset
                                                    : dataset_attach(handle, false);
}

/* The dataset goes with its last handle, by which time it must not be pending. */
void dataset_detach(struct handle *handle);

void datasets_forget_lost(struct file *file);

static inline struct handle *dataset_handle(const struct dataset *dataset)
{
    return OWNER(dataset->handles.next, struct handle, in_dataset);
}

static inline bool dataset_has_one_handle(const struct dataset *dataset)
{
    return dataset->handles.next == dataset->handles.previous;
}

static inline bool dataset_pending(const struct dataset *dataset)
{
    return !list_empty(&dataset->in_pending);
}

/* Whether its extent is larger than the one below. */
static inline bool dataset_grown(const struct dataset *dataset)
{
    return !list_empty(&dataset->in_grown);
}

static inline bool dataset_may_buffer(const struct dataset *dataset)
{
    return file_may_buffer(dataset->file) && !dataset->mapped;
}

/* An identifier from the connector below, for the caller to close, or a negative one. */
hid_t dataset_get(const struct handle *handle, H5VL_dataset_get_t what);

/* Its extent below. Returns the rank, or a negative number. */
int dataset_extent(const struct dataset *dataset, uint64_t *dims, uint64_t *max_dims);

/* How much of its storage exists below. */
H5D_space_status_t dataset_status(const struct dataset *dataset);

/* A native optional operation that may fail, and then leaves no error. */
bool dataset_ask(const struct handle *handle, int operation, void *arguments);

/* Makes the error on the stack the file's failure. */
void dataset_fail(struct dataset *dataset);

void dataset_check(const struct dataset *dataset);
