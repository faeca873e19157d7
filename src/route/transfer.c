#include "route/transfer.h"

#include "base/memory.h"
#include "buffer/admit.h"
#include "buffer/drain.h"
#include "buffer/order.h"
#include "host/dxpl.h"
#include "mpi/shared.h"
#include "route/twins.h"

static void mark_transferring(const struct transfer *transfer, bool transferring)
{
    for (size_t i = 0; i < transfer->count; i++)
        if (transfer->handles[i]->dataset)
            transfer->handles[i]->dataset->transferring = transferring;
}

static herr_t pass_on(const struct transfer *transfer, bool writing)
{
    const struct handle *first = transfer->handles[0];
    size_t count = transfer->count;
    void *one, **below = count == 1 ? &one : memory_alloc(count * sizeof *below);
    if (!below)
        return FAIL(bad_value, "out of memory");
    herr_t status = 0;
    for (size_t i = 0; i < count; i++) {
        below[i] = transfer->handles[i]->below;
        if (!lower_is_same(lower_of(transfer->handles[i]), lower_of(first)))
            status = -1;
    }
    mark_transferring(transfer, true);
    if (status >= 0 && writing)
        status =
            BELOW(first, dataset_cls.write, count, below, transfer->types, transfer->memory_spaces,
                  transfer->file_spaces, transfer->dxpl, (const void **)transfer->buffers, NULL);
    else if (status >= 0)
        status =
            BELOW(first, dataset_cls.read, count, below, transfer->types, transfer->memory_spaces,
                  transfer->file_spaces, transfer->dxpl, transfer->buffers, NULL);
    mark_transferring(transfer, false);
    if (count > 1)
        memory_free(below);
    return status;
}

/* With one rank, collective I/O on filtered data goes past the chunk cache and independent I/O
 * through it. Ours is independent, so the program's must be too. */
static bool would_miss_cache(const struct transfer *transfer, const struct file *file)
{
    if (file->ranks != ONE_RANK || file->restrictions & (READ_ONLY | COLLECTIVE_ONLY) ||
        !dxpl_is_collective(transfer->dxpl))
        return false;
    for (size_t i = 0; i < transfer->count; i++) {
        struct dataset *dataset = dataset_of(transfer->handles[i]);
        if (dataset && dataset_layout(dataset) && dataset->layout->filtered &&
            dataset->layout->bufferable)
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
        const struct layout *layout = dataset ? dataset->layout : NULL;
        chunked |= layout && layout->chunked;
        contiguous |= layout && !layout->chunked;
        filtered |= layout && layout->filtered;
    }
    dxpl_report_collective(transfer->dxpl, chunked, contiguous, filtered);
}

static herr_t forward(const struct transfer *transfer, const struct file *file, bool writing)
{
    if (!would_miss_cache(transfer, file))
        return pass_on(transfer, writing);
    struct transfer independent = *transfer;
    struct independent_io io = independent_begin(transfer->dxpl);
    independent.dxpl = io.dxpl;
    herr_t status = pass_on(&independent, writing);
    independent_end(io);
    if (status >= 0)
        report_collective(transfer);
    return status;
}

static bool all_pass(const struct transfer *transfer, bool (*check)(struct request *),
                     struct request *write)
{
    for (size_t i = 0; i < transfer->count; i++)
        if (!check(transfer_entry(transfer, i, write)))
            return false;
    return true;
}

static bool clear_routes(const struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++)
        if (!twins_before_transfer(transfer->handles[i]))
            return false;
    return true;
}

static bool meets_locked(const struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++)
        if (order_is_blocked(transfer->handles[i]))
            return true;
    return false;
}

static herr_t read_one_by_one(const struct transfer *transfer)
{
    herr_t status = 0;
    struct request read;
    for (size_t i = 0; status >= 0 && i < transfer->count; i++) {
        transfer_entry(transfer, i, &read);
        if (order_is_blocked(read.handle))
            status = order_read_locked(&read);
        else
            status = route_read(&(struct transfer){1, &read.handle, &read.memory_type,
                                                   &read.memory_space, &read.file_space, read.dxpl,
                                                   &read.buffer});
    }
    return status;
}

herr_t route_read(const struct transfer *transfer)
{
    struct file *file = transfer_file(transfer);
    if (!file)
        return pass_on(transfer, false);
    if (meets_locked(transfer))
        return read_one_by_one(transfer);
    drain_overdue(file);
    bool alone = file->shared && !dxpl_is_collective(transfer->dxpl);
    struct request read;
    if (!alone && shared_has_journals(file) && all_pass(transfer, request_is_valid_read, &read))
        shared_before_collective_read(file, transfer->handles, transfer->count);
    if (!clear_routes(transfer))
        return -1;

    const struct file *damaged = NULL;
    for (size_t i = 0; i < transfer->count; i++)
        if (!order_before_read(transfer_entry(transfer, i, &read)))
            damaged = read.handle->file;
    /* Even a read that must fail is made, in case other ranks wait for it. */
    if ((alone && !all_pass(transfer, shared_before_lone_read, &read)) ||
        forward(transfer, file, false) < 0 || (alone && !all_pass(transfer, shared_overlay, &read)))
        return -1;
    return damaged ? file_raise(damaged) : 0;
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

static bool examine_and_take(struct request *write)
{
    return request_examine(write) && admit_take(write);
}

/* Native checks every entry before it writes any, so a batch is buffered whole or not at all. */
static bool buffer_locally(const struct transfer *transfer, struct file *file,
                           struct request *write)
{
    if (file->ranks == MANY_RANKS && (file->mpi != MPI_MODE_RELAXED || !shared_buffers(file)))
        return request_refuse(write, shared_buffers(file) ? FORWARD_INDEPENDENT : FORWARD_MPI);
    if (transfer->count == 1)
        return admit_wants(write) && admit_take(write);
    return is_proper_batch(transfer, file) && all_pass(transfer, admit_wants, write) &&
           all_pass(transfer, examine_and_take, write);
}

static bool buffer_collectively(const struct transfer *transfer, struct file *file,
                                struct request *write)
{
    bool batch = transfer->count > 1;
    bool ready =
        (!batch || is_proper_batch(transfer, file)) && all_pass(transfer, shared_examine, write);
    struct request entry;
    if (!ready && !all_pass(transfer, request_is_valid_write, &entry))
        return false;
    bool taken = true;
    for (size_t i = 0; taken && i < transfer->count; i++) {
        if (batch && ready)
            ready = shared_examine(transfer_entry(transfer, i, write));
        taken = shared_write(file, write, ready, batch);
    }
    return taken;
}

/* `write` describes the only entry already, or gives the reason for them all. */
static struct request *entry_again(const struct transfer *transfer, size_t i, struct request *write)
{
    enum forward_reason reason = write->reason;
    if (transfer->count > 1)
        transfer_entry(transfer, i, write)->reason = reason;
    return write;
}

/* A buffered write must leave the rank as a native one would. */
static void imitate_native(const struct transfer *transfer, const struct file *file)
{
    for (size_t i = 0; file->collective_metadata && i < transfer->count; i++)
        if (transfer->handles[i]->dataset->layout->chunked)
            shared_open_index(transfer->handles[i]->dataset);
    if (dxpl_is_collective(transfer->dxpl))
        report_collective(transfer);
}

/* It can only follow in the log. */
static herr_t write_locked(const struct transfer *transfer, struct file *file)
{
    struct request write;
    const struct dataset *dataset = transfer_entry(transfer, 0, &write)->handle->dataset;
    if (transfer->count > 1 || !dataset || dataset->state != DRAINING ||
        (file->ranks != ONE_RANK && dxpl_is_collective(write.dxpl)) ||
        !(selects_nothing(write.file_space) ? request_is_valid_write(&write)
                                            : buffer_locally(transfer, file, &write)))
        return order_refuse(dataset);
    request_count(&write, true);
    return 0;
}

herr_t route_write(const struct transfer *transfer)
{
    struct file *file = transfer_file(transfer);
    if (!file)
        return pass_on(transfer, true);
    if (meets_locked(transfer))
        return write_locked(transfer, file);
    drain_overdue(file);
    if (!clear_routes(transfer))
        return -1;

    struct request write;
    transfer_entry(transfer, 0, &write);
    bool collective = file->ranks != ONE_RANK && dxpl_is_collective(transfer->dxpl), buffered;
    if (collective && shared_buffers(file) && !file_is_busy(file))
        buffered = buffer_collectively(transfer, file, &write);
    else if (collective)
        buffered = request_refuse(&write, file->ranks == NO_MPI ? FORWARD_TRANSFER : FORWARD_MPI);
    else if (file->shared && !all_pass(transfer, shared_before_lone_access, &write))
        return -1;
    else
        buffered = buffer_locally(transfer, file, &write);

    herr_t status = 0;
    if (!buffered) {
        for (size_t i = 0; i < transfer->count; i++)
            order_before_write(entry_again(transfer, i, &write));
        status = forward(transfer, file, true);
    } else if (file->ranks != NO_MPI) {
        imitate_native(transfer, file);
    }
    for (size_t i = 0; status >= 0 && i < transfer->count; i++)
        request_count(entry_again(transfer, i, &write), buffered);
    /* The write itself has been made, so no other rank is left waiting and nothing more is lost. */
    return status >= 0 && file->failure && file_pays(file, FAILURE_OWED_TO_WRITE) ? file_raise(file)
                                                                                  : status;
}
