#include "defer/admit.h"

#include "defer/drain.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "defer/transfer.h"

enum {
    /* From here native writes a run straight to the file, and our copy would only cost time. */
    LONG_RUN = 64 << 10,
    /* From here the gain can outweigh learning about a dataset that is written only once. */
    WORTH_LEARNING = 256 << 10,
    /* Appended data goes down in batches of this size, while it is still in the cache. */
    STREAM_BATCH = 1 << 20,
    ENCODED_BATCH = 16 << 20,
    CHUNKS_PER_THREAD = 4,
    LARGE_SCATTER = 16 << 20,
    MANY_POINTS = 64,
    /* Logging a point costs about as much as native takes to rewrite this many bytes around it. */
    BYTES_PER_POINT = 256
};

/* Learning about a dataset and draining it cost as much as this many buffered writes save. While
 * the program's datasets repay that, one is learnt at its second write; otherwise only once it has
 * had twice as many. */
enum {
    LEARNING_COST = 16,
    CREDIT_MAX = 64 * LEARNING_COST
};
static int credit = CREDIT_MAX;

static bool has_earned_profile(const struct dataset *dataset)
{
    return credit > 0 || dataset->counters.count[COUNT_WRITES_IN] >= 2 * LEARNING_COST;
}

/* Many datasets get one write. Forward it without learning anything, unless it looks costly. */
static bool first_write_is_plain(const struct write *write)
{
    const struct dataset *dataset = write->handle->dataset;
    if (dataset->created_filtered)
        return false;
    struct selection file;
    if (write->file_space == H5S_ALL)
        return dataset->created;
    if (!space_is_identifier(write->file_space) || !selection_decode(&file, write->file_space))
        return true;
    bool entire = file.elements == volume(file.rank, file.dims);
    if (entire && dataset->created)
        return true;
    /* The memory type may be invalid, so guess at eight bytes an element. */
    return selection_is_run(&file) && file.elements * 8 < (entire ? WORTH_LEARNING : LONG_RUN);
}

/* Native groups points by chunk, and takes those in order through its sieve buffer. */
static bool has_close_points(const struct write *write)
{
    const struct profile *profile = write->handle->dataset->profile;
    const struct selection *file = &write->file;
    return file->points && file->elements >= MANY_POINTS &&
           volume(file->rank, file->count) * profile->element / BYTES_PER_POINT <= file->elements &&
           (profile->chunked || selection_points_ascend(file));
}

static bool native_does_well(const struct write *write)
{
    const struct profile *profile = write->handle->dataset->profile;
    const struct selection *file = &write->file;
    uint64_t bytes = write_bytes(write);
    if (file->form != DENSE)
        return file->form == SCATTERED && !profile->filtered &&
               (bytes >= LARGE_SCATTER || has_close_points(write));
    if (profile_encodes(profile) || (bytes < LONG_RUN && !profile->filtered))
        return false;
    if (!profile->chunked)
        return run_length(file->rank, file->dims, file->count) * profile->element >= LONG_RUN;

    uint64_t touched = chunk_bytes_touched(profile, file);
    if (profile->filtered)
        return bytes == touched || (bytes >= STREAM_BATCH && bytes >= touched / 4 * 3);
    uint64_t in_chunk[MAX_RANK];
    for (unsigned d = 0; d < file->rank; d++)
        in_chunk[d] = min_u64(file->count[d], profile->chunk[d]);
    return bytes >= touched / 2 ||
           run_length(file->rank, profile->chunk, in_chunk) * profile->element >= STREAM_BATCH;
}

bool admit_wants(struct write *write)
{
    struct dataset *dataset = dataset_of(write->handle);
    if (!dataset || !dataset_may_buffer(dataset))
        return write_refuse(write, dataset ? file_obstacle(dataset->file) : FORWARD_FILE);
    if (dataset->habits.aside) {
        dataset->habits.aside--;
        return write_refuse(write, FORWARD_OBSERVED);
    }
    if (!dataset->profile && !dataset->habits.reopened) {
        if (dataset->written ? !has_earned_profile(dataset) : first_write_is_plain(write))
            return write_refuse(write, FORWARD_FIRST);
        credit -= dataset->written && credit > 0 ? LEARNING_COST : 0;
    }
    if (!write_examine(write))
        return false;

    const struct file *file = dataset->file;
    if (!file->mpi_driver && transfer_is_collective(write->dxpl))
        return write_refuse(write, FORWARD_TRANSFER);
    if (file->many_ranks && profile_of(dataset)->filtered)
        return write_refuse(write, FORWARD_INDEPENDENT);
    if (!lower_of(write->handle)->native && !selection_is_run(&write->file))
        return write_refuse(write, FORWARD_FILE);
    return !native_does_well(write) || write_refuse(write, FORWARD_LARGE);
}

static unsigned char *into_log(const struct piece *piece, void *context)
{
    struct dataset *dataset = context;
    if (!room_for_piece(dataset, piece))
        return NULL;
    if (!dataset_pending(dataset))
        drain_enlist(dataset);
    return log_add(&dataset->log, piece);
}

static bool take(const struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    size_t staging = write_staging_bytes(write);
    return (!staging || room_for_bytes(dataset->file, staging)) &&
           write_deliver(write, into_log, dataset);
}

/* Enough chunks to keep every thread busy, and few enough to leave most of the budget free. */
static uint64_t batch_bytes(const struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    const struct file *file = dataset->file;
    uint64_t bytes =
        profile_encodes(profile)
            ? max_u64(ENCODED_BATCH, profile->tile_bytes * CHUNKS_PER_THREAD * file->threads)
            : STREAM_BATCH;
    return min_u64(bytes, file->budget / 4);
}

/* Narrows a write to a box inside its own. Its buffer must be an array of its shape. */
static void narrow(struct write *part, const struct write *whole, const struct box *box)
{
    part->file.elements = part->memory.elements = volume(whole->file.rank, box->count);
    for (unsigned d = 0; d < whole->file.rank; d++) {
        uint64_t step = whole->memory.form == STRIDED ? whole->memory.step[d] : 1;
        part->memory.start[d] =
            whole->memory.start[d] + (box->start[d] - whole->file.start[d]) * step;
        part->memory.count[d] = part->file.count[d] = box->count[d];
        part->file.start[d] = box->start[d];
    }
}

static bool shape_memory_like_file(struct write *write)
{
    struct selection *memory = &write->memory;
    const struct selection *file = &write->file;
    if (selection_is_run(memory)) {
        write->buffer =
            (const char *)write->buffer + linear_index(memory->rank, memory->dims, memory->start) *
                                              write->conversion->memory_size;
        selection_all(memory, file->rank, file->count);
    }
    return memory->form != SCATTERED && memory->rank == file->rank &&
           same_coordinates(file->rank, memory->count, file->count);
}

/* Takes a large write a batch of chunks at a time, so that it is never copied whole. */
static bool take_in_batches(struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    const struct profile *profile = dataset->profile;
    const struct selection *file = &write->file;
    uint64_t chunks[MAX_RANK], batch[MAX_RANK], batches[MAX_RANK], at[MAX_RANK];
    for (unsigned d = 0; d < file->rank; d++)
        chunks[d] = (file->end[d] - 1) / profile->chunk[d] - file->start[d] / profile->chunk[d] + 1;
    slab_of(file->rank, chunks, batch_bytes(dataset) / profile->tile_bytes, batch);
    for (unsigned d = 0; d < file->rank; d++)
        batches[d] = (chunks[d] + batch[d] - 1) / batch[d];

    struct write part = *write;
    for (uint64_t i = 0; i < volume(file->rank, batches); i++) {
        struct box box;
        coordinates_of(file->rank, batches, i, at);
        for (unsigned d = 0; d < file->rank; d++) {
            uint64_t size = profile->chunk[d],
                     from = (file->start[d] / size + at[d] * batch[d]) * size;
            box.start[d] = max_u64(from, file->start[d]);
            box.count[d] = min_u64(from + batch[d] * size, file->end[d]) - box.start[d];
        }
        narrow(&part, write, &box);
        if (!take(&part))
            return false;
        drain_finished_rows(dataset, DRAIN_COMPLETE);
    }
    return true;
}

static bool needs_batches(struct write *write)
{
    const struct dataset *dataset = write->handle->dataset;
    uint64_t bytes = write_bytes(write);
    return profile_encodes(dataset->profile) && write->file.form == DENSE &&
           bytes > batch_bytes(dataset) &&
           (bytes > dataset->file->budget / 2 ||
            bytes >= chunk_bytes_touched(dataset->profile, &write->file) / 2) &&
           shape_memory_like_file(write);
}

/* A log with enough data to fill its bounds, which are whole tiles but for the last row of them,
 * has little left to gain. Fresh memory costs more than reusing what it has. */
static bool has_batch_ready(const struct dataset *dataset)
{
    const struct log *log = &dataset->log;
    const struct profile *profile = dataset->profile;
    if (log->values < batch_bytes(dataset) || dataset->file->many_ranks)
        return false;
    uint64_t row_bytes = profile->element;
    for (unsigned d = 1; d < log->rank; d++)
        row_bytes *= log->high[d] - log->low[d];
    if (log->values < (log->high[0] - log->low[0]) * row_bytes)
        return false;
    for (unsigned d = 1; d < log->rank; d++)
        if (log->low[d] % log->tile[d] ||
            (log->high[d] % log->tile[d] && log->high[d] != profile->dims[d]))
            return false;
    uint64_t end = finished_rows(dataset);
    return end > log->low[0] && (end - log->low[0]) * row_bytes >= batch_bytes(dataset);
}

bool admit_take(struct write *write)
{
    struct dataset *dataset = write->handle->dataset;
    struct timing outer = phase_enter(dataset, PHASE_BUFFER);
    bool taken = needs_batches(write) ? take_in_batches(write) : take(write);
    if (taken) {
        dataset->writes_logged++;
        credit += credit < CREDIT_MAX;
        if (has_batch_ready(dataset))
            drain_finished_rows(dataset, DRAIN_COMPLETE);
    }
    phase_leave(outer);
    return taken || write_refuse(write, FORWARD_MEMORY);
}

bool admit_extent(struct handle *handle, const uint64_t *dims)
{
    struct dataset *dataset = dataset_of(handle);
    if (!dataset)
        return false;
    bool familiar =
        dataset->profile || dataset->habits.reopened || (dataset->resized && !dataset->written);
    dataset->resized = true;
    if (!familiar || !dataset_may_buffer(dataset) || dataset->file->many_ranks ||
        dataset->habits.aside || !lower_of(handle)->native || errand_running())
        return false;

    struct profile *profile = profile_of(dataset);
    if (!profile || !profile->bufferable || !profile->chunked || profile->growth_keeps_order ||
        !profile_extent_fits(profile, dims))
        return false;
    for (unsigned d = 0; d < profile->rank; d++)
        if (dims[d] < profile->dims[d] || dims[d] > profile->max_dims[d])
            return false;
    if (same_coordinates(profile->rank, dims, profile->dims))
        return true;

    copy_coordinates(profile->rank, profile->dims, dims);
    if (!dataset_grown(dataset))
        list_append(&dataset->file->grown, &dataset->in_grown);
    if (!dataset_pending(dataset))
        drain_enlist(dataset);
    return true;
}
