#include "vol/barrier.h"

#include "buffer/caches.h"
#include "buffer/drain.h"
#include "buffer/held.h"
#include "buffer/inherit.h"
#include "buffer/order.h"
#include "host/native.h"
#include "mpi/shared.h"

enum scope {
    UNLISTED,
    NOTHING,
    THE_DATASET, /* if the handle is one */
    EXTENTS,     /* of the file */
    THE_FILE,
    CLOSED_DATASETS, /* that we still hold open, in any file, since a name can lead anywhere */
    EVERYTHING
};

enum {
    COLLECTIVE = 1, /* native itself waits for every rank of a shared file */
    REPORTS = 2,    /* it fails if buffered data has been lost */
    RAW_DATA = 4,   /* it reaches stored bytes directly */
    RENAMES = 8,
    PAST_CACHES = 16, /* it may miss what native has cached for open datasets */
    DELETES = 32,
    ADDRESSES = 64, /* it shows the way to stored bytes */
    ITERATES = 128  /* it calls the program, which may then do anything */
};

struct rule {
    enum scope scope;
    enum drain_reason reason;
    unsigned traits;
};

enum {
    OPERATIONS = 32
};

/* clang-format off */
#define SAFE {NOTHING, DRAIN_QUERY, 0}
#define ITERATION {NOTHING, DRAIN_QUERY, ITERATES}
#define QUERY(scope, traits) {scope, DRAIN_QUERY, traits}
#define FLUSH(scope, traits) {scope, DRAIN_FLUSH, (traits) | REPORTS}

static const struct rule unknown = QUERY(EVERYTHING, RAW_DATA | RENAMES);

/* Reads, writes and closes are not here: they drain by selection or by handle. */
static const struct rule rules[CALLBACKS][OPERATIONS] = {
    [METADATA_ONLY] = {SAFE},
    [ATTRIBUTE_SPECIFIC] = {SAFE, ITERATION},
    [ATTRIBUTE_OPTIONAL] = {ITERATION /* H5Aiterate1 */},
    [DATASET_GET] = {
        [H5VL_DATASET_GET_DAPL] = SAFE,
        [H5VL_DATASET_GET_DCPL] = SAFE,
        [H5VL_DATASET_GET_SPACE] = SAFE, /* answered from the buffered extent */
        [H5VL_DATASET_GET_SPACE_STATUS] = QUERY(THE_DATASET, 0),
        [H5VL_DATASET_GET_STORAGE_SIZE] = QUERY(THE_DATASET, 0),
        [H5VL_DATASET_GET_TYPE] = SAFE,
    },
    [DATASET_SPECIFIC] = {
        [H5VL_DATASET_SET_EXTENT] = {THE_DATASET, DRAIN_SHRINK, 0}, /* unless it grows */
        [H5VL_DATASET_FLUSH] = FLUSH(THE_DATASET, 0),
        [H5VL_DATASET_REFRESH] = QUERY(THE_DATASET, 0),
    },
    [DATASET_OPTIONAL] = {
        [H5VL_NATIVE_DATASET_FORMAT_CONVERT] = QUERY(THE_DATASET, RAW_DATA),
        [H5VL_NATIVE_DATASET_GET_CHUNK_INDEX_TYPE] = SAFE,
        [H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE] = QUERY(THE_DATASET, 0),
        [H5VL_NATIVE_DATASET_GET_NUM_CHUNKS] = QUERY(THE_DATASET, 0),
        [H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_IDX] = QUERY(THE_DATASET, ADDRESSES),
        [H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_COORD] = QUERY(THE_DATASET, ADDRESSES),
        [H5VL_NATIVE_DATASET_CHUNK_READ] = QUERY(THE_DATASET, RAW_DATA),
        [H5VL_NATIVE_DATASET_CHUNK_WRITE] = {THE_DATASET, DRAIN_ORDER, RAW_DATA},
        [H5VL_NATIVE_DATASET_GET_VLEN_BUF_SIZE] = QUERY(THE_DATASET, 0),
        [H5VL_NATIVE_DATASET_GET_OFFSET] = QUERY(THE_DATASET, RAW_DATA),
        [H5VL_NATIVE_DATASET_CHUNK_ITER] = QUERY(THE_DATASET, ADDRESSES | ITERATES),
    },
    [FILE_GET] = {
        /* The only call before H5Rget_region reads an extent from the file. */
        [H5VL_FILE_GET_CONT_INFO] = QUERY(EXTENTS, 0),
        [H5VL_FILE_GET_FAPL] = SAFE,
        [H5VL_FILE_GET_FCPL] = SAFE,
        [H5VL_FILE_GET_FILENO] = SAFE,
        [H5VL_FILE_GET_INTENT] = SAFE,
        [H5VL_FILE_GET_NAME] = SAFE,
        [H5VL_FILE_GET_OBJ_COUNT] = SAFE,
        [H5VL_FILE_GET_OBJ_IDS] = SAFE,
    },
    [FILE_SPECIFIC] = {
        [H5VL_FILE_FLUSH] = FLUSH(THE_FILE, COLLECTIVE),
        [H5VL_FILE_REOPEN] = SAFE,
        [H5VL_FILE_IS_EQUAL] = SAFE,
    },
    [FILE_OPTIONAL] = {
        [H5VL_NATIVE_FILE_CLEAR_ELINK_CACHE] = SAFE,
        [H5VL_NATIVE_FILE_GET_FILE_IMAGE] = QUERY(THE_FILE, RAW_DATA | REPORTS),
        [H5VL_NATIVE_FILE_GET_FREE_SECTIONS] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_FREE_SPACE] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_INFO] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_MDC_CONF] = SAFE,
        [H5VL_NATIVE_FILE_GET_MDC_HR] = SAFE,
        [H5VL_NATIVE_FILE_GET_MDC_SIZE] = SAFE,
        [H5VL_NATIVE_FILE_GET_SIZE] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_VFD_HANDLE] = QUERY(THE_FILE, RAW_DATA),
        [H5VL_NATIVE_FILE_RESET_MDC_HIT_RATE] = SAFE,
        [H5VL_NATIVE_FILE_SET_MDC_CONFIG] = SAFE,
        [H5VL_NATIVE_FILE_GET_METADATA_READ_RETRY_INFO] = SAFE,
        [H5VL_NATIVE_FILE_START_SWMR_WRITE] = FLUSH(THE_FILE, 0),
        [H5VL_NATIVE_FILE_START_MDC_LOGGING] = SAFE,
        [H5VL_NATIVE_FILE_STOP_MDC_LOGGING] = SAFE,
        [H5VL_NATIVE_FILE_GET_MDC_LOGGING_STATUS] = SAFE,
        [H5VL_NATIVE_FILE_FORMAT_CONVERT] = QUERY(THE_FILE, RAW_DATA),
        [H5VL_NATIVE_FILE_RESET_PAGE_BUFFERING_STATS] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_PAGE_BUFFERING_STATS] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_MDC_IMAGE_INFO] = SAFE,
        [H5VL_NATIVE_FILE_GET_EOA] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_INCR_FILESIZE] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_SET_LIBVER_BOUNDS] = QUERY(THE_FILE, 0),
        [H5VL_NATIVE_FILE_GET_MIN_DSET_OHDR_FLAG] = SAFE,
        [H5VL_NATIVE_FILE_SET_MIN_DSET_OHDR_FLAG] = SAFE,
        [NATIVE_GET_MPI_ATOMICITY] = SAFE,
        [NATIVE_SET_MPI_ATOMICITY] = QUERY(THE_FILE, COLLECTIVE),
        [H5VL_NATIVE_FILE_POST_OPEN] = SAFE,
    },
    [GROUP_SPECIFIC] = {
        [H5VL_GROUP_MOUNT] = QUERY(EVERYTHING, RAW_DATA | RENAMES),
        [H5VL_GROUP_UNMOUNT] = QUERY(EVERYTHING, RENAMES),
        [H5VL_GROUP_FLUSH] = SAFE, /* it flushes the group's own metadata */
        [H5VL_GROUP_REFRESH] = SAFE,
    },
    [GROUP_OPTIONAL] = {ITERATION /* H5Giterate */, SAFE /* H5Gget_objinfo */},
    [LINK_MOVE] = {QUERY(CLOSED_DATASETS, RENAMES)},
    [LINK_SPECIFIC] = {
        [H5VL_LINK_DELETE] = QUERY(CLOSED_DATASETS, DELETES | RENAMES),
        [H5VL_LINK_EXISTS] = SAFE,
        [H5VL_LINK_ITER] = ITERATION,
    },
    [OBJECT_COPY] = {QUERY(EVERYTHING, RAW_DATA | REPORTS | PAST_CACHES)},
    [OBJECT_SPECIFIC] = {
        [H5VL_OBJECT_CHANGE_REF_COUNT] = QUERY(CLOSED_DATASETS, DELETES | RENAMES),
        [H5VL_OBJECT_EXISTS] = SAFE,
        [H5VL_OBJECT_LOOKUP] = SAFE,
        [H5VL_OBJECT_VISIT] = ITERATION,
        [H5VL_OBJECT_FLUSH] = FLUSH(THE_DATASET, 0),
        [H5VL_OBJECT_REFRESH] = QUERY(THE_DATASET, 0),
    },
    [OBJECT_OPTIONAL] = {
        [H5VL_NATIVE_OBJECT_GET_COMMENT] = SAFE,
        [H5VL_NATIVE_OBJECT_SET_COMMENT] = SAFE,
        [H5VL_NATIVE_OBJECT_DISABLE_MDC_FLUSHES] = QUERY(THE_DATASET, 0),
        [H5VL_NATIVE_OBJECT_ENABLE_MDC_FLUSHES] = QUERY(THE_DATASET, 0),
        [H5VL_NATIVE_OBJECT_ARE_MDC_FLUSHES_DISABLED] = SAFE,
        [H5VL_NATIVE_OBJECT_GET_NATIVE_INFO] = QUERY(EVERYTHING, 0),
    },
};
/* clang-format on */

unsigned operations_open;

static const struct rule *rule_for(enum callback callback, int operation)
{
    bool listed = operation >= 0 && operation < OPERATIONS &&
                  rules[callback][operation].scope != UNLISTED &&
                  (h5.tested || callback < ATTRIBUTE_OPTIONAL);
    return listed ? &rules[callback][operation] : &unknown;
}

void barrier_file(struct file *file, bool with_every_rank, enum drain_reason reason)
{
    if (file->shared && with_every_rank)
        shared_sync(file, reason);
    if (file->mounted)
        drain_everything(file, reason);
    drain_file(file, reason);
}

static void drain_dataset_for(struct handle *handle, const struct rule *rule)
{
    bool changes = rule->traits & RAW_DATA || rule->reason == DRAIN_SHRINK;
    if (changes || anything_pending())
        order_before_alias(handle, changes && !handle->dataset, rule->reason);
    if (!handle->dataset)
        return;
    drain_dataset(handle->dataset, rule->reason);
    if (rule->traits & RAW_DATA)
        history_distrust(handle->dataset);
}

/* With every rank present the journal is drained. One rank alone can only write it through. */
static bool meet_other_ranks(struct handle *handle, const struct rule *rule)
{
    if (rule->traits & DELETES)
        shared_before_deleting();
    if (rule->traits & COLLECTIVE) {
        struct file *file = handle_real_file(handle);
        if (file && file->shared)
            (rule->traits & REPORTS ? shared_sync : shared_drain)(file, rule->reason);
    }
    if (!(rule->traits & (RAW_DATA | ADDRESSES)) || !shared_any_journals())
        return true;
    if (rule->scope == THE_DATASET)
        return shared_write_through(handle);
    return rule->scope == THE_FILE
               ? !handle->file->shared || shared_write_through_file(handle->file)
               : shared_write_through_everything();
}

/* Whether it needs data in the file that cannot be written now. */
static bool is_blocked(const struct handle *handle, const struct rule *rule)
{
    if (rule->scope == THE_DATASET)
        return dataset_is_locked(handle->dataset) && rule->reason != DRAIN_FLUSH;
    return rule->traits & RAW_DATA && (datasets_inherited || (file_is_busy(handle->file) &&
                                                              !list_empty(&handle->file->pending)));
}

const struct rule *barrier_before(struct handle *handle, enum callback callback, int operation)
{
    const struct rule *rule = rule_for(callback, operation);
    if (!handle->file)
        return rule;
    /* Native asks about the file whenever it meets a variable-length or reference type. */
    if (rule->scope == EXTENTS && !call_is_fresh)
        return rule;
    /* In the middle of I/O, natively too, a file's size and space are what they happen to be. */
    if ((rule->scope == EXTENTS || rule->scope == THE_FILE) && rule->reason == DRAIN_QUERY &&
        !rule->traits && file_is_busy(handle->file))
        return rule;
    if (call_is_fresh)
        drain_overdue(handle->file);
    if (rule->scope == NOTHING || (rule->scope == THE_DATASET && handle->type != H5I_DATASET))
        return rule;

    if (handle->type == H5I_DATASET)
        dataset_of(handle);
    if (is_blocked(handle, rule) ? order_refuse(handle->dataset) < 0
                                 : !meet_other_ranks(handle, rule))
        return NULL;
    if (rule->reason == DRAIN_FLUSH)
        file_note_flush(handle->file);
    if (rule->scope == THE_DATASET)
        drain_dataset_for(handle, rule);
    else if (rule->scope == EXTENTS)
        drain_extents(handle->file);
    else if (rule->scope == CLOSED_DATASETS)
        drain_held(handle->file, rule->reason);
    else if (rule->scope == THE_FILE && (handle->type == H5I_FILE || handle->dataset))
        barrier_file(handle->file, false, rule->reason);
    else /* a group may lie in another file, behind a link */
        drain_everything(handle->file, rule->reason);

    drain_postponed(); /* a flush would pass over a dataset that has no identifier */
    if (rule->traits & PAST_CACHES)
        caches_prepare_for_copy(handle->file);
    if (rule->scope == THE_FILE && rule->reason == DRAIN_FLUSH && handle->file->handles > 1 &&
        !operations_open)
        caches_flush(handle->file);
    if (rule->traits & RENAMES)
        paths_forget();
    if (rule == &unknown)
        histories_distrust();
    /* It may be any of native's, such as one that gives out an address. */
    if (rule == &unknown && !h5.tested)
        handle->file->restrictions |= EXPOSED;
    return rule;
}

const struct rule *barrier_enter(struct handle *handle, enum callback callback, int operation)
{
    const struct rule *rule = barrier_before(handle, callback, operation);
    operations_open += rule != NULL;
    if (rule && handle->file) {
        handle->file->references++; /* a refresh closes the handle */
        handle->file->iterations += (rule->traits & ITERATES) != 0;
    }
    return rule;
}

herr_t barrier_leave(const struct rule *rule, struct file *file, herr_t status)
{
    operations_open--;
    if (!file)
        return status;
    file->iterations -= (rule->traits & ITERATES) != 0;
    if (rule->traits & DELETES && status >= 0)
        shared_after_deleting();
    if (rule->traits & REPORTS && file->failure) {
        h5.H5Eclear2(H5E_DEFAULT);
        status = file_raise(file);
    }
    file_release(file);
    return status;
}
