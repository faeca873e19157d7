/* What the connector knows of a dataset. It belongs to the dataset's identity, not to a handle.
 *
 *     CLEAN <-> BUFFERED <-> DRAINING
 *        ^          '-> INHERITED, in a forked child
 *        '-----------------'
 *
 * 1. A dataset has at least one handle, and goes with its last. Only the identity of a damaged
 *    one stays, so that it is still damaged when it is opened again.
 * 2. Unless it is clean it is pending: it has a layout, and may have buffered data or growth.
 * 3. A held handle is one that the program has closed and we have not. It exists only while the
 *    dataset is pending or pinned, since HDF5 does not flush datasets that have no identifier. */
#pragma once

#include "log/log.h"
#include "object/layout.h"

/* How the program has treated a dataset. It outlives the dataset's last handle for a while. */
struct usage {
    bool reopened;
    uint8_t futile_drains;      /* in a row, that merged too little to pay */
    uint16_t writes_to_forward; /* before trying again */
};

/* What has happened to its storage. See history.h. */
struct history {
    uint64_t epoch;
    /* Nothing outside these rows of the first dimension has ever been written. */
    uint64_t written_from, written_to;
    /* Every chunk went through all its filters, and holds the fill value past the extent. */
    bool regular_chunks;
    bool written, resized;
    enum {
        NOT_CACHED,
        MAYBE_CACHED,
        OURS_CACHED = MAYBE_CACHED | 2 /* some of it came from a drain: see buffer/caches.h */
    } native_cache;
    size_t cache_bytes; /* 0 until it is asked for */
};

/* State that a higher layer keeps with a dataset. */
struct attachment {
    void (*free)(struct attachment *attachment);
};

struct dataset {
    struct table_node by_token;
    struct link in_file, handles;
    struct file *file;
    H5O_token_t token;
    hid_t access; /* the access list that opened it, or H5P_DEFAULT */
    unsigned restrictions;
    bool damaged;      /* buffered data failed to reach it */
    bool pinned;       /* a higher layer has data for it, so it stays open and keeps its tiles */
    bool transferring; /* native is in the middle of reading or writing it, and cannot start anew */
    bool known_real;   /* as against virtual */
    enum creation {
        NOT_CREATED, /* by this process, or else changed in ways that we did not follow */
        CREATED,
        CREATED_BY_DEFAULT_LIST,
        CREATED_FILTERED
    } creation;
    uint64_t created_elements; /* for counting a write of everything, until it is resized */

    struct layout *layout; /* NULL until it is worth learning */
    uint64_t *dims;        /* with it: as the program sees them, buffered growth included */
    struct history history;
    struct usage usage;

    /* For src/buffer: */
    enum {
        CLEAN,
        BUFFERED,
        DRAINING,
        INHERITED
    } state;
    struct link in_pending, in_held, in_grown;
    struct log log;
    struct log *detached; /* what a drain has taken from it, while it is draining */
    uint64_t writes_logged;
    struct handle *held;
    size_t held_charge;

    /* For the layers above: */
    struct attachment *attachment;
    uint64_t batch; /* the last H5Dwrite_multi that named it */

    struct counters counters;
};

/* Visits the datasets in one of a file's lists, which the body may change in any way. Each goes to
 * the back as it is visited, so none that stays is missed, though one may be visited twice. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_DATASET(each, head, member)                                                           \
    for (size_t left_ = list_length(head); left_ && !list_empty(head); left_--)                    \
        for (struct dataset *each = OWNER(list_rotate(head), struct dataset, member); each;        \
             each = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

extern uint64_t history_epoch;

/* Finds or makes the handle's dataset. NULL means that it cannot be told from any other. */
struct dataset *dataset_attach(struct handle *handle, bool created);

static inline struct dataset *dataset_of(struct handle *handle)
{
    return handle->dataset || !handle->file ? handle->dataset : dataset_attach(handle, false);
}

/* The dataset goes with its last handle, by which time it must not be pending. */
void dataset_detach(struct handle *handle);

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
    return dataset->state != CLEAN;
}

/* Whether it has data that cannot be written now. NULL has none. */
static inline bool dataset_is_locked(const struct dataset *dataset)
{
    return dataset &&
           (dataset->state >= DRAINING || (dataset_pending(dataset) && dataset->transferring) ||
            (dataset->pinned && dataset->file->drains));
}

/* Whether its extent is larger than the one below. */
static inline bool dataset_grown(const struct dataset *dataset)
{
    return !list_empty(&dataset->in_grown);
}

static inline bool dataset_may_buffer(const struct dataset *dataset)
{
    return file_may_buffer(dataset->file) && !(dataset->restrictions & NO_BUFFERING);
}

/* The shape of the array that a run in the file lies in. */
static inline const uint64_t *dataset_storage(const struct dataset *dataset)
{
    return dataset->layout->chunked ? dataset->layout->chunk : dataset->dims;
}

/* About how many runs in the file a box takes. `step` is NULL if it has no gaps. */
uint64_t dataset_runs(const struct dataset *dataset, const uint64_t *count, const uint64_t *step);

static inline bool dataset_shrinks(const struct dataset *dataset, const uint64_t *dims)
{
    return !none_larger(dataset->layout->rank, dataset->dims, dims);
}

/* Makes the error on the stack the file's failure. */
void dataset_fail(struct dataset *dataset);

/* Moves its counters to its file and its report. */
void dataset_report(struct dataset *dataset);

/* Time is charged to one phase of one dataset at a time, and only for a report. */
struct timing {
    uint64_t *account;
    bool running;
};

static inline struct timing phase_enter(struct dataset *dataset, enum phase phase)
{
    if (!dataset->file->report)
        return (struct timing){0};
    return (struct timing){report_charge_time(&dataset->counters.nanoseconds[phase]), true};
}

static inline void phase_leave(struct timing outer)
{
    if (outer.running)
        report_charge_time(outer.account);
}
