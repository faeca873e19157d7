#include "vol/data.h"

#include "base/memory.h"
#include "defer/admit.h"
#include "defer/drain.h"
#include "defer/forward.h"
#include "defer/inherit.h"
#include "defer/io.h"
#include "defer/transfer.h"
#include "host/versions.h"
#include "mpi/routes.h"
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
        if (!lower_is_same(lower_of(transfer->handles[i]), lower))
            status = -1;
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
    if (!file->mpi_driver || file->many_ranks || !file->writable || file->collective_only ||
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

/* Programs look at the list afterwards, to see that they got collective I/O. */
static void report_collective(const struct transfer *transfer)
{
    bool chunked = false, contiguous = false, filtered = false;
    for (size_t i = 0; i < transfer->count; i++) {
        const struct dataset *dataset = transfer->handles[i]->dataset;
        const struct profile *profile = dataset ? dataset->profile : NULL;
        chunked |= profile && profile->chunked;
        contiguous |= profile && !profile->chunked;
        filtered |= profile && profile->filtered;
    }
    transfer_report_collective(transfer->dxpl, chunked, contiguous, filtered);
}

static herr_t forward(const struct transfer *transfer, const struct file *file, bool writing)
{
    if (!would_miss_cache(transfer, file))
        return pass_on(transfer, writing);
    struct transfer independent = *transfer;
    independent.dxpl = transfer_independent(transfer->dxpl);
    void *context = context_open();
    herr_t status = pass_on(&independent, writing);
    context_close(context);
    close_keeping_errors(independent.dxpl);
    if (status >= 0)
        report_collective(transfer);
    return status;
}

static void entry_of(const struct transfer *transfer, size_t i, struct write *write)
{
    write_init(write, transfer->handles[i], transfer->types[i], transfer->memory_spaces[i],
               transfer->file_spaces[i], transfer->dxpl, transfer->buffers[i]);
}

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

static bool clear_routes(const struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++)
        if (!routes_before_transfer(transfer->handles[i]))
            return false;
    return true;
}

static bool is_acceptable_read(struct write *read)
{
    return shared_is_acceptable(read, false);
}

static bool is_acceptable_write(struct write *write)
{
    return shared_is_acceptable(write, true);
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

static bool meets_inherited(const struct transfer *transfer)
{
    for (size_t i = 0; anything_inherited() && i < transfer->count; i++)
        if (forward_may_alias(transfer->handles[i]) || transfer->handles[i]->dataset->inherited)
            return true;
    return false;
}

static herr_t read_inherited(const struct transfer *transfer)
{
    herr_t status = 0;
    for (size_t i = 0; status >= 0 && i < transfer->count; i++) {
        struct transfer one = {1,
                               transfer->handles + i,
                               transfer->types + i,
                               transfer->memory_spaces + i,
                               transfer->file_spaces + i,
                               transfer->dxpl,
                               transfer->buffers + i};
        struct write read;
        entry_of(&one, 0, &read);
        if (forward_may_alias(read.handle))
            status = inherited_refuse();
        else
            status = read.handle->dataset->inherited ? inherited_read(&read, *one.buffers)
                                                     : data_read(&one);
    }
    return status;
}

herr_t data_read(const struct transfer *transfer)
{
    struct file *file = file_of(transfer);
    if (!file || errand_running())
        return pass_on(transfer, false);
    if (meets_inherited(transfer))
        return read_inherited(transfer);
    drain_overdue();
    bool alone = file->shared && !transfer_is_collective(transfer->dxpl);
    struct write read;
    if (!alone && shared_has_journals(file) && all_pass(transfer, is_acceptable_read, &read))
        shared_before_collective_read(file, transfer->handles, transfer->count);
    if (!clear_routes(transfer))
        return -1;

    const struct file *damaged = NULL;
    for (size_t i = 0; i < transfer->count; i++) {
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

static bool examine_and_take(struct write *write)
{
    return write_examine(write) && admit_take(write);
}

/* Native checks every entry before it writes any, so a batch is buffered whole or not at all. */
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
    if (!ready && !all_pass(transfer, is_acceptable_write, &entry))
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

/* A buffered write must leave the rank as a native one would. */
static void imitate_native(const struct transfer *transfer, const struct file *file)
{
    for (size_t i = 0; file->collective_metadata && i < transfer->count; i++)
        if (transfer->handles[i]->dataset->profile->chunked)
            io_open_index(transfer->handles[i]->dataset);
    if (transfer_is_collective(transfer->dxpl))
        report_collective(transfer);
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
    if (meets_inherited(transfer))
        return inherited_refuse();
    drain_overdue();
    if (!clear_routes(transfer))
        return -1;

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
    } else if (file->mpi_driver) {
        imitate_native(transfer, file);
    }
    if (status >= 0)
        each_entry(transfer, &write, buffered ? write_count_buffered : write_count_forwarded);
    /* The write itself has been made, so no other rank is left waiting and nothing more is lost. */
    return status >= 0 && owes_failure(file) ? file_raise(file) : status;
}
