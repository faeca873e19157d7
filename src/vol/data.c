#include "vol/data.h"

#include "core/memory.h"
#include "defer/admit.h"
#include "defer/drain.h"
#include "defer/forward.h"
#include "defer/transfer.h"
#include "host/versions.h"
#include "mpi/shared.h"

static herr_t pass_on(const struct transfer *transfer, bool writing)
{
    const struct lower *lower = lower_of(transfer->handles[0]);
    size_t count = transfer->count;
    void *one, **below = count == 1 ? &one : memory_alloc(count * sizeof *below);
    if (!below)
        return FAIL(bad_value, "out of memory");
    herr_t status = 0;
    for (size_t i = 0; i < count; i++) {
        below[i] = transfer->handles[i]->below;
        if (lower_of(transfer->handles[i])->id != lower->id)
            status = FAIL(bad_value, "the datasets have different connectors below them");
    }
    if (status >= 0 && writing)
        status =
            BELOW(lower, dataset_cls.write, count, below, transfer->types, transfer->memory_spaces,
                  transfer->file_spaces, transfer->dxpl, (const void **)transfer->buffers, NULL);
    else if (status >= 0)
        status =
            BELOW(lower, dataset_cls.read, count, below, transfer->types, transfer->memory_spaces,
                  transfer->file_spaces, transfer->dxpl, transfer->buffers, NULL);
    if (count > 1)
        memory_free(below);
    return status;
}

static struct file *file_of(const struct transfer *transfer)
{
    struct handle *handle = transfer->handles[0];
    struct dataset *dataset = dataset_of(handle);
    return dataset ? dataset->file : handle->origin->file;
}

/* With one rank, collective I/O on filtered data goes past the chunk cache and independent I/O
 * through it. Ours is independent, so the program's must be too. */
static bool would_miss_cache(const struct transfer *transfer, const struct file *file)
{
    if (!file->mpi_driver || file->many_ranks || !file->writable ||
        !transfer_is_collective(transfer->dxpl))
        return false;
    for (size_t i = 0; i < transfer->count; i++) {
        struct dataset *dataset = dataset_of(transfer->handles[i]);
        if (dataset && profile_of(dataset) && dataset->profile->filtered &&
            dataset->profile->bufferable)
            return true;
    }
    return false;
}

static herr_t forward(const struct transfer *transfer, const struct file *file, bool writing)
{
    if (!would_miss_cache(transfer, file))
        return pass_on(transfer, writing);
    struct transfer independent = *transfer;
    independent.dxpl = transfer_copy(transfer->dxpl, false);
    void *context = context_open();
    herr_t status = pass_on(&independent, writing);
    context_close(context);
    close_keeping_errors(independent.dxpl);
    return status;
}

static void entry_of(const struct transfer *transfer, size_t i, struct write *write)
{
    write_init(write, transfer->handles[i], transfer->types[i], transfer->memory_spaces[i],
               transfer->file_spaces[i], transfer->dxpl, transfer->buffers[i]);
}

static herr_t read_shared_alone(const struct transfer *transfer)
{
    bool hidden = false;
    for (size_t i = 0; i < transfer->count; i++) {
        struct dataset *dataset = dataset_of(transfer->handles[i]);
        if (dataset)
            dataset->read_alone = true;
        hidden |= shared_hides_chunks(dataset);
        if (!shared_settle(transfer->handles[i], transfer->file_spaces[i]))
            return -1;
    }
    /* Native's own read also checks the arguments. */
    herr_t status = pass_on(transfer, false);
    for (size_t i = 0; hidden && status >= 0 && i < transfer->count; i++) {
        struct write read;
        entry_of(transfer, i, &read);
        status = shared_overlay(&read, transfer->buffers[i]);
    }
    return status;
}

herr_t data_read(const struct transfer *transfer)
{
    struct file *file = file_of(transfer);
    if (!file || errand_running())
        return pass_on(transfer, false);
    drain_overdue();
    bool alone = file->shared && !transfer_is_collective(transfer->dxpl);
    if (file->shared && !alone)
        shared_before_collective_read(file, transfer->handles, transfer->count);

    const struct file *damaged = NULL;
    for (size_t i = 0; i < transfer->count; i++) {
        struct write read;
        entry_of(transfer, i, &read);
        if (!forward_before_read(&read))
            damaged = read.handle->dataset->file;
    }
    /* Even a read that must fail is made, in case other ranks wait for it. */
    herr_t status = alone ? read_shared_alone(transfer) : forward(transfer, file, false);
    return damaged && status >= 0 ? file_raise(damaged) : status;
}

/* Native refuses datasets of two files, and does not define what naming one twice does. */
static bool is_proper_batch(const struct transfer *transfer, const struct file *file)
{
    static uint64_t batch;
    batch++;
    for (size_t i = 0; i < transfer->count; i++) {
        struct dataset *dataset = dataset_of(transfer->handles[i]);
        if (!dataset || dataset->file != file || dataset->batch == batch)
            return false;
        dataset->batch = batch;
    }
    return true;
}

/* Native checks every entry before it writes any, so a batch is buffered whole or not at all. */
static bool all_pass(const struct transfer *transfer, bool (*check)(struct write *),
                     struct write *write)
{
    for (size_t i = 0; i < transfer->count; i++) {
        entry_of(transfer, i, write);
        if (!check(write))
            return false;
    }
    return true;
}

static bool examine_and_take(struct write *write)
{
    return write_examine(write) && admit_take(write);
}

static bool buffer_locally(const struct transfer *transfer, struct file *file, struct write *write)
{
    if (file->many_ranks && (file->mpi != MPI_MODE_RELAXED || !shared_buffers(file)))
        return write_refuse(write, shared_buffers(file) ? FORWARD_INDEPENDENT : FORWARD_MPI);
    if (transfer->count == 1)
        return admit_wants(write) && admit_take(write);
    return is_proper_batch(transfer, file) && all_pass(transfer, admit_wants, write) &&
           all_pass(transfer, examine_and_take, write);
}

static bool settle(struct write *write)
{
    return shared_settle(write->handle, write->file_space);
}

static bool buffer_collectively(const struct transfer *transfer, struct file *file,
                                struct write *write)
{
    bool batch = transfer->count > 1;
    bool ready =
        (!batch || is_proper_batch(transfer, file)) && all_pass(transfer, shared_examine, write);
    struct write entry;
    if (!ready && !all_pass(transfer, shared_is_acceptable, &entry))
        return false;
    bool taken = true;
    for (size_t i = 0; taken && i < transfer->count; i++) {
        if (batch && ready) {
            entry_of(transfer, i, write);
            ready = shared_examine(write);
        }
        taken = shared_write(file, write, ready, batch);
    }
    return taken;
}

/* `write` describes the only entry, or gives the reason for them all. */
static void each_entry(const struct transfer *transfer, struct write *write,
                       void (*visit)(const struct write *))
{
    enum forward_reason reason = write->reason;
    for (size_t i = 0; i < transfer->count; i++) {
        if (transfer->count > 1)
            entry_of(transfer, i, write);
        write->reason = reason;
        visit(write);
    }
}

static bool owes_failure(struct file *file)
{
    bool owed = file->failed && !file->write_failed;
    file->write_failed = file->failed;
    return owed;
}

herr_t data_write(const struct transfer *transfer)
{
    struct file *file = file_of(transfer);
    if (!file || errand_running())
        return pass_on(transfer, true);
    drain_overdue();

    struct write write;
    entry_of(transfer, 0, &write);
    bool collective = file->many_ranks && transfer_is_collective(transfer->dxpl), buffered;
    if (collective && shared_buffers(file))
        buffered = buffer_collectively(transfer, file, &write);
    else if (collective)
        buffered = write_refuse(&write, FORWARD_MPI);
    else if (file->shared && !all_pass(transfer, settle, &write))
        return -1;
    else
        buffered = buffer_locally(transfer, file, &write);

    herr_t status = 0;
    if (!buffered) {
        each_entry(transfer, &write, forward_before_write);
        status = forward(transfer, file, true);
    }
    if (status >= 0)
        each_entry(transfer, &write, buffered ? write_count_buffered : write_count_forwarded);
    /* The write itself has been made, so no other rank is left waiting and nothing more is lost. */
    return status >= 0 && owes_failure(file) ? file_raise(file) : status;
}
