#include "defer/drain.h"

#include "base/clock.h"
#include "defer/emit.h"
#include "defer/hold.h"
#include "defer/profile.h"
#include "defer/reports.h"
#include "host/versions.h"

enum {
    /* A drain costs about as much as this many small native writes. */
    BREAK_EVEN_WRITES = 3,
    BYTES_PER_WRITE = 4096, /* and one more for each of these that it moves */
    SMALL_LOG = 64 << 10,
    STRIKES_MAX = 10
};

struct link waiting_files = LIST_EMPTY(waiting_files);
static uint64_t next_due = UINT64_MAX;

static uint64_t due_time(const struct file *file)
{
    return file->pending_since + min_u64(file->max_age_ns, UINT64_MAX - file->pending_since);
}

void drain_enlist(struct dataset *dataset)
{
    struct file *file = dataset->file;
    if (dataset->profile->chunked)
        prepare_chunk_indexes();
    if (list_empty(&file->pending)) {
        list_append(&waiting_files, &file->in_waiting);
        file->pending_since = clock_coarse();
        next_due = min_u64(next_due, due_time(file));
    }
    list_append(&file->pending, &dataset->in_pending);
}

static void write_extent(struct dataset *dataset)
{
    if (!dataset_grown(dataset))
        return;
    list_remove(&dataset->in_grown);
    const struct handle *handle = dataset_handle(dataset);
    H5VL_dataset_specific_args_t args = {H5VL_DATASET_SET_EXTENT,
                                         .args.set_extent = {dataset->profile->dims}};
    if (BELOW(lower_of(handle), dataset_cls.specific, handle->below, &args, dataset->file->dxpl,
              NULL) < 0) {
        dataset_fail(dataset);
        log_clear(&dataset->log);
        profile_doubt_extent(dataset);
    }
}

void drain_extent(struct dataset *dataset)
{
    if (!dataset_grown(dataset))
        return;
    struct errand errand = errand_begin();
    write_extent(dataset);
    errand_end(errand);
}

void drain_extents(struct file *file)
{
    LIST_EACH (link, &file->grown)
        drain_extent(OWNER(link, struct dataset, in_grown));
}

/* Returns whether the connector's own encoder was used. */
static bool write_rows(struct dataset *dataset, uint64_t end, enum drain_reason reason)
{
    write_extent(dataset);
    if (!dataset->log.pieces)
        return false;
    dataset->counters.drains[reason]++;
    uint64_t encoded = dataset->counters.count[COUNT_CHUNKS_COMPRESSED];
    struct timing outer = phase_enter(dataset, PHASE_MERGE);
    emit(dataset, end, reason);
    phase_leave(outer);
    return dataset->counters.count[COUNT_CHUNKS_COMPRESSED] > encoded;
}

void habits_judge(struct habits *habits, bool paid)
{
    habits->strikes = paid ? 0 : (uint8_t)min_u64(habits->strikes + 1U, STRIKES_MAX);
    if (habits->strikes > 1)
        habits->aside = (uint16_t)(4U << habits->strikes);
}

void drain_discard(struct dataset *dataset)
{
    log_clear(&dataset->log);
    list_remove(&dataset->in_grown);
    dataset->writes_logged = 0;
    list_remove(&dataset->in_pending);
    if (list_empty(&dataset->file->pending))
        list_remove(&dataset->file->in_waiting);
    if (!dataset->journal_slot)
        hold_release(dataset);
}

void drain_dataset(struct dataset *dataset, enum drain_reason reason)
{
    dataset_check(dataset);
    if (!dataset_pending(dataset) || dataset->inherited || errand_running())
        return;
    uint64_t writes = dataset->writes_logged, logged = dataset->log.used;
    uint64_t before = dataset->counters.count[COUNT_BYTES_OUT];
    struct errand errand = errand_begin();
    bool encoded = write_rows(dataset, UINT64_MAX, reason);
    uint64_t rewritten = dataset->counters.count[COUNT_BYTES_OUT] - before;
    bool merged =
        logged > SMALL_LOG ? writes > 1 : writes > BREAK_EVEN_WRITES + rewritten / BYTES_PER_WRITE;
    if (writes && reason != DRAIN_REQUEST)
        habits_judge(&dataset->habits, merged || encoded);
    drain_discard(dataset);
    errand_end(errand);
}

uint64_t finished_rows(const struct dataset *dataset)
{
    uint64_t end = dataset->log.high[0];
    return end == dataset->profile->max_dims[0] ? end : end - end % dataset->log.tile[0];
}

void drain_finished_rows(struct dataset *dataset, enum drain_reason reason)
{
    uint64_t end = finished_rows(dataset);
    if (!dataset->log.pieces || end <= dataset->log.low[0])
        return;
    struct errand errand = errand_begin();
    write_rows(dataset, end, reason);
    log_drop_below(&dataset->log, end);
    errand_end(errand);
}

void drain_file(struct file *file, enum drain_reason reason)
{
    file->references++;
    LIST_EACH (link, &file->pending)
        drain_dataset(OWNER(link, struct dataset, in_pending), reason);
    file_release(file);
}

void drain_everything(enum drain_reason reason)
{
    LIST_EACH (link, &waiting_files)
        drain_file(OWNER(link, struct file, in_waiting), reason);
}

void drain_held(enum drain_reason reason)
{
    LIST_EACH (in_waiting, &waiting_files)
        LIST_EACH (link, &OWNER(in_waiting, struct file, in_waiting)->held)
            drain_dataset(OWNER(link, struct dataset, in_held), reason);
}

void drain_overdue(void)
{
    if (!anything_pending() || clock_coarse() < next_due)
        return;
    uint64_t now = clock_coarse();
    next_due = UINT64_MAX;
    LIST_EACH (link, &waiting_files) {
        struct file *file = OWNER(link, struct file, in_waiting);
        if (now >= due_time(file) && !errand_running())
            drain_file(file, DRAIN_AGE);
        else
            next_due = min_u64(next_due, due_time(file));
    }
}
