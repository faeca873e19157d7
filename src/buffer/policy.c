#include "buffer/policy.h"

enum {
    /* From here native writes a run straight to the file, and our copy would only cost time. */
    LONG_RUN = 64 << 10,
    /* From here the gain can outweigh learning about a dataset that is written only once. */
    WORTH_LEARNING = 256 << 10,
    LEARNING_COST = 16, /* in buffered writes */
    DEBT_MAX = 64 * LEARNING_COST,
    /* Appended data goes down in batches of this size, while it is still in the cache. */
    STREAM_BATCH = 1 << 20,
    ENCODED_BATCH = 16 << 20,
    CHUNKS_PER_THREAD = 4,
    LARGE_SCATTER = 16 << 20,
    MANY_POINTS = 64,
    /* Logging a point costs about as much as native takes to rewrite this many bytes around it. */
    BYTES_PER_POINT = 256,
    /* Writing one more run costs about as much as reading and rewriting this many bytes. */
    BYTES_PER_RUN = 4096,
    /* A drain costs about as much as this many small native writes, and one more for each
     * BYTES_PER_RUN that it moves. */
    BREAK_EVEN_WRITES = 3,
    SMALL_LOG = 64 << 10,
    FUTILE_DRAINS_MAX = 10
};

/* Many datasets get one write. Forward it without learning anything, unless it looks costly. */
bool policy_learns_at_first_write(const struct dataset *dataset, const struct selection *file)
{
    if (dataset->creation == CREATED_FILTERED)
        return true;
    if (!file)
        return dataset->creation == NOT_CREATED;
    bool entire = file->elements == volume(file->rank, file->dims);
    if (!file->elements || (entire && dataset->creation != NOT_CREATED))
        return false;
    /* The memory type may be invalid, so guess at eight bytes an element. */
    return !selection_is_run(file) || file->elements * 8 >= (entire ? WORTH_LEARNING : LONG_RUN);
}

/* At its second write while the debt allows, and otherwise only once it has had many. */
bool policy_learns_later(const struct dataset *dataset, int *debt)
{
    if (*debt >= DEBT_MAX)
        return dataset->counters.count[COUNT_WRITES_IN] >= 2 * LEARNING_COST;
    *debt += LEARNING_COST;
    return true;
}

bool policy_points_are_close(const struct layout *layout, const struct selection *file)
{
    return file->form == SCATTERED && file->points && !layout->filtered &&
           file->elements >= MANY_POINTS &&
           volume(file->rank, file->count) * layout->element / BYTES_PER_POINT <= file->elements;
}

bool policy_native_does_well(const struct layout *layout, const struct selection *file)
{
    uint64_t bytes = file->elements * layout->element;
    if (file->form != DENSE)
        return file->form == SCATTERED && !layout->filtered && bytes >= LARGE_SCATTER;
    if (layout_encodes(layout) || (bytes < LONG_RUN && !layout->filtered))
        return false;
    if (!layout->chunked)
        return run_length(file->rank, file->dims, file->count) * layout->element >= LONG_RUN;

    uint64_t touched = layout_bytes_touched(layout, file->start, file->end);
    if (layout->filtered)
        return bytes == touched || (bytes >= STREAM_BATCH && bytes >= touched / 4 * 3);
    uint64_t in_chunk[MAX_RANK];
    for (unsigned d = 0; d < file->rank; d++)
        in_chunk[d] = min_u64(file->count[d], layout->chunk[d]);
    return bytes >= touched / 2 ||
           run_length(file->rank, layout->chunk, in_chunk) * layout->element >= STREAM_BATCH;
}

/* Enough chunks to keep every thread busy, and few enough to leave most of the budget free. */
uint64_t policy_batch_bytes(const struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    const struct file *file = dataset->file;
    uint64_t bytes =
        layout_encodes(layout)
            ? max_u64(ENCODED_BATCH, layout->tile_bytes * CHUNKS_PER_THREAD * file->threads)
            : STREAM_BATCH;
    return min_u64(bytes, file->budget / 4);
}

bool policy_takes_in_batches(const struct dataset *dataset, const struct selection *file)
{
    const struct layout *layout = dataset->layout;
    uint64_t bytes = file->elements * layout->element;
    return layout_encodes(layout) && file->form == DENSE && bytes > policy_batch_bytes(dataset) &&
           (bytes > dataset->file->budget / 2 ||
            bytes >= layout_bytes_touched(layout, file->start, file->end) / 2);
}

uint64_t policy_finished_rows(const struct dataset *dataset)
{
    uint64_t end = dataset->log.high[0];
    return end == dataset->layout->max_dims[0] ? end : end - end % dataset->log.tile[0];
}

/* A log with enough data to fill its bounds, which are whole tiles but for the last row of them,
 * has little left to gain. Fresh memory costs more than reusing what it has. */
bool policy_batch_is_ready(const struct dataset *dataset)
{
    const struct log *log = &dataset->log;
    uint64_t batch = policy_batch_bytes(dataset), row_bytes = log->element;
    if (log->values < batch || dataset->file->restrictions & OTHER_WRITERS)
        return false;
    for (unsigned d = 1; d < log->rank; d++) {
        row_bytes *= log->high[d] - log->low[d];
        if (log->low[d] % log->tile[d] ||
            (log->high[d] % log->tile[d] && log->high[d] != dataset->dims[d]))
            return false;
    }
    uint64_t end = policy_finished_rows(dataset);
    return log->values >= (log->high[0] - log->low[0]) * row_bytes && end > log->low[0] &&
           (end - log->low[0]) * row_bytes >= batch;
}

/* A chunk that will be read or added to soon is better off in native's cache, if it fits. So is one
 * that replaces a flushed chunk, whose space would otherwise be reused before the next flush. */
bool policy_wants_cache(const struct dataset *dataset, enum drain_reason reason)
{
    return dataset->layout->direct && reason != DRAIN_FLUSH && reason != DRAIN_CLOSE &&
           reason != DRAIN_DATASET_CLOSE && reason != DRAIN_EXIT &&
           !(dataset->held && dataset_has_one_handle(dataset));
}

struct store_plan policy_plan(const struct layout *layout, const struct log *log,
                              size_t cache_bytes, enum drain_reason reason)
{
    struct box range;
    uint64_t chunks =
        min_u64(grid_range(log->rank, log->low, log->high, log->tile, &range), log->visits);
    bool fits = chunks <= cache_bytes / layout->tile_bytes;
    return (struct store_plan){UINT64_MAX, layout->direct && (!fits || reason != DRAIN_READ),
                               layout->direct && !fits, BYTES_PER_RUN};
}

bool policy_drain_merged(uint64_t writes, uint64_t logged_bytes, uint64_t written_bytes)
{
    return writes >
           (logged_bytes > SMALL_LOG ? 1 : BREAK_EVEN_WRITES + written_bytes / BYTES_PER_RUN);
}

void policy_judge(struct usage *usage, bool paid)
{
    usage->futile_drains =
        paid ? 0 : (uint8_t)min_u64(usage->futile_drains + 1U, FUTILE_DRAINS_MAX);
    if (usage->futile_drains > 1)
        usage->writes_to_forward = (uint16_t)(4U << usage->futile_drains);
}

/* Holding every dataset is slower than closing it, but each close of a partly written chunk would
 * compress it again. */
bool policy_worth_holding(const struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    return dataset->usage.reopened || dataset->file->restrictions & OTHER_WRITERS ||
           (layout->filtered && dataset->log.pieces &&
            dataset->log.used < volume(layout->rank, dataset->dims) * layout->element);
}
