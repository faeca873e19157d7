#include "buffer/drain.h"

#include "base/clock.h"
#include "buffer/held.h"
#include "buffer/policy.h"

struct link waiting_files = LIST_EMPTY(waiting_files);
size_t closes_postponed;
static uint64_t next_due = UINT64_MAX;

static uint64_t due_time(const struct file *file)
{
    return file->pending_since + min_u64(file->max_age_ns, UINT64_MAX - file->pending_since);
}

void drain_enlist(struct dataset *dataset)
{
    struct file *file = dataset->file;
    if (dataset->layout->chunked)
        prepare_chunk_indexes();
    if (list_empty(&file->pending)) {
        list_append(&waiting_files, &file->in_waiting);
        file->pending_since = clock_coarse();
        next_due = min_u64(next_due, due_time(file));
    }
    list_append(&file->pending, &dataset->in_pending);
    dataset->state = BUFFERED;
}

struct drain drain_begin(struct file *file)
{
    file->references++;
    file->drains++;
    conversions_pins++;
    return (struct drain){file, internal_begin()};
}

void drain_end(struct drain drain)
{
    drain.file->drains--;
    conversions_pins--;
    internal_end(drain.internal);
    file_release(drain.file);
}

bool drain_postpones_close(struct handle *handle, void (*close)(struct handle *, hid_t dxpl))
{
    /* Inside the program's own I/O, one that has nothing to write goes ahead, as natively. */
    const struct file *file = handle->file;
    if (!file || !file_is_busy(file) ||
        !(file->drains ||
          (handle->dataset ? dataset_pending(handle->dataset) : !list_empty(&file->pending))))
        return false;
    closes_postponed++;
    handle->close = close;
    list_append(&handle->file->postponed, &handle->in_postponed);
    return true;
}

void drain_close_postponed(void)
{
    EACH_FILE (file)
        while (!list_empty(&file->postponed) && !file_is_busy(file)) {
            struct handle *handle = OWNER(file->postponed.next, struct handle, in_postponed);
            list_remove(&handle->in_postponed);
            closes_postponed--;
            QUIETLY(handle->close(handle, *h5.default_dxpl));
        }
}

static herr_t write_extent(struct dataset *dataset)
{
    herr_t status = 0;
    while (dataset_grown(dataset) && status >= 0) {
        uint64_t dims[MAX_RANK];
        copy_coordinates(dataset->layout->rank, dims, dataset->dims);
        list_remove(&dataset->in_grown);
        const struct handle *handle = dataset_handle(dataset);
        H5VL_dataset_specific_args_t args = {H5VL_DATASET_SET_EXTENT, .args.set_extent = {dims}};
        status =
            BELOW(handle, dataset_cls.specific, handle->below, &args, dataset->file->dxpl, NULL);
    }
    return status;
}

static herr_t write_log(struct dataset *dataset, const struct log *log, uint64_t end,
                        enum drain_reason reason, bool through_cache)
{
    size_t cache_bytes = policy_wants_cache(dataset, reason) ? history_cache_bytes(dataset) : 0;
    struct store_plan plan = policy_plan(dataset->layout, log, cache_bytes, reason);
    plan.end = end;
    plan.whole_chunks_direct &= !through_cache;
    dataset->counters.drains[reason]++;
    struct timing outer = phase_enter(dataset, PHASE_MERGE);
    struct io io;
    if (io_open(&io, dataset))
        store_log(&io, log, plan);
    phase_leave(outer);
    return io_close(&io);
}

/* Writes the extent and the rows before `end`. What a filter or a driver adds meanwhile goes to a
 * new log, and follows as native would write it. Direct writes could call them back for ever. */
static void write_rows(struct dataset *dataset, uint64_t end, enum drain_reason reason)
{
    uint64_t low[MAX_RANK], high[MAX_RANK];
    struct log log = {.low = low, .high = high};
    log_move(&log, &dataset->log);
    dataset->detached = &log;
    dataset->state = DRAINING;
    for (bool again = false;; again = true, end = UINT64_MAX, reason = DRAIN_ORDER) {
        if (write_extent(dataset) < 0) {
            dataset_fail(dataset);
            history_doubt_extent(dataset);
            log_empty(&log);
            log_empty(&dataset->log);
        }
        if (end && log.pieces && write_log(dataset, &log, end, reason, again) < 0)
            dataset_fail(dataset);
        log_drop_below(&log, end);
        if (!dataset->log.pieces && !dataset_grown(dataset))
            break;
        if (!log.pieces)
            log_move(&log, &dataset->log);
    }
    log_move(&dataset->log, &log);
    dataset->state = BUFFERED;
}

static void release_held(struct dataset *dataset)
{
    if (!dataset->held || dataset->pinned || dataset_pending(dataset))
        return;
    struct handle *handle = held_take(dataset);
    close_below(handle, *h5.default_dxpl);
    handle_free(handle);
}

void drain_discard(struct dataset *dataset)
{
    log_clear(&dataset->log);
    list_remove(&dataset->in_grown);
    list_remove(&dataset->in_pending);
    if (list_empty(&dataset->file->pending))
        list_remove(&dataset->file->in_waiting);
    dataset->writes_logged = 0;
    dataset->state = CLEAN;
    release_held(dataset);
}

void drain_unpin(struct dataset *dataset)
{
    dataset->pinned = false;
    release_held(dataset);
}

/* Writes the rows before `end`. With UINT64_MAX the dataset becomes clean. */
static void drain_rows(struct dataset *dataset, uint64_t end, enum drain_reason reason)
{
    if (dataset->state != BUFFERED || dataset->transferring)
        return;
    const uint64_t *count = dataset->counters.count;
    uint64_t writes = dataset->writes_logged, logged = dataset->log.used;
    uint64_t bytes = count[COUNT_BYTES_OUT], encoded = count[COUNT_CHUNKS_COMPRESSED];
    struct drain drain = drain_begin(dataset->file);
    write_rows(dataset, end, reason);
    if (end == UINT64_MAX && writes && reason != DRAIN_REQUEST)
        policy_judge(&dataset->usage,
                     count[COUNT_CHUNKS_COMPRESSED] > encoded ||
                         policy_drain_merged(writes, logged, count[COUNT_BYTES_OUT] - bytes));
    if (end == UINT64_MAX)
        drain_discard(dataset);
    drain_end(drain);
}

void drain_dataset(struct dataset *dataset, enum drain_reason reason)
{
    drain_rows(dataset, UINT64_MAX, reason);
}

void drain_extent(struct dataset *dataset)
{
    if (dataset_grown(dataset))
        drain_rows(dataset, 0, DRAIN_QUERY);
}

void drain_finished_rows(struct dataset *dataset, enum drain_reason reason)
{
    if (dataset->log.pieces && policy_finished_rows(dataset) > dataset->log.low[0])
        drain_rows(dataset, policy_finished_rows(dataset), reason);
}

void drain_extents(struct file *file)
{
    EACH_DATASET (dataset, &file->grown, in_grown)
        drain_extent(dataset);
}

void drain_file(struct file *file, enum drain_reason reason)
{
    file->references++;
    EACH_DATASET (dataset, &file->pending, in_pending)
        drain_dataset(dataset, reason);
    file_release(file);
}

void drain_everything(const struct file *caller, enum drain_reason reason)
{
    if (anything_pending())
        EACH_FILE (file)
            if (file == caller || !file_is_busy(file))
                drain_file(file, reason);
}

void drain_held(const struct file *caller, enum drain_reason reason)
{
    if (anything_pending())
        EACH_FILE (file)
            if (file == caller || !file_is_busy(file))
                EACH_DATASET (dataset, &file->held, in_held)
                    drain_dataset(dataset, reason);
}

void drain_overdue(const struct file *caller)
{
    if (!anything_pending() || clock_coarse() < next_due)
        return;
    uint64_t now = clock_coarse();
    EACH_FILE (file)
        if (now >= due_time(file) && drain_is_harmless(file, caller)) {
            drain_file(file, DRAIN_AGE);
            file->pending_since = now; /* for what is inherited */
        }
    next_due = UINT64_MAX;
    LIST_EACH (link, &waiting_files)
        next_due = min_u64(next_due, due_time(OWNER(link, struct file, in_waiting)));
}

void drain_abandon_calls(void)
{
    EACH_FILE (file) {
        file->calls_below = file->iterations = file->drains = 0;
        struct drain drain = drain_begin(file);
        EACH_DATASET (dataset, &file->pending, in_pending) {
            dataset->transferring = false;
            if (dataset->state != DRAINING)
                continue;
            if (write_extent(dataset) < 0 ||
                (dataset->detached->pieces &&
                 write_log(dataset, dataset->detached, UINT64_MAX, DRAIN_EXIT, true) < 0))
                dataset_fail(dataset);
            dataset->state = BUFFERED;
        }
        drain_end(drain);
    }
}
