/* Opening and closing a file through MPI-IO. */
#include "mpi/shared.h"

#include "base/memory.h"
#include "host/dxpl.h"
#include "host/native.h"
#include "mpi/gather.h"
#include "mpi/journal.h"

#include <stdlib.h>
#include <string.h>

struct link journaling = LIST_EMPTY(journaling);

/* Then the next file makes no window until it has had enough writes to pay for one. */
static bool last_file_was_short;

/* Where a write shows only after MPI_File_sync, as on NFS, HDF5 refuses independent ones. */
static bool writes_need_sync(void *mpi_file)
{
    const char *forced = getenv("HDF5_DO_MPI_FILE_SYNC");
    mpi_handle info = 0;
    if ((forced && (strcmp(forced, "TRUE") == 0 || strcmp(forced, "1") == 0)) || !mpi_file ||
        mpi.File_get_info(mpi_file, &info) != 0)
        return true;
    char immediate[16] = "";
    int found = 0;
    mpi.Info_get(mpi_adopt(info), "romio_visibility_immediate", sizeof immediate - 1, immediate,
                 &found);
    mpi.Info_free(&info);
    return found && strcmp(immediate, "false") == 0;
}

static bool can_buffer(const struct handle *handle)
{
    const struct file *file = handle->file;
    /* Before 1.14.3, collective I/O and collective metadata reads had faults. */
    return file->mpi != MPI_MODE_OFF && lower_of(handle)->native &&
           !(file->restrictions & COLLECTIVE_ONLY) && h5.version >= HOST_VERSION(1, 14, 3) &&
           (!file->collective_metadata || metadata_can_be_read_alone(lower_of(handle)));
}

static bool start_sharing(const struct handle *handle, const struct communicator *communicator,
                          void *mpi_file)
{
    struct file *file = handle->file;
    struct shared state = {file, communicator->comm, communicator->rank, communicator->ranks};
    struct shared *shared = memory_alloc(sizeof *shared);
    struct report *report = file->report ? report_new() : NULL;
    struct {
        int64_t no_memory, forwards, short_files;
    } vote = {!shared, !can_buffer(handle), last_file_was_short};
    agree(&state, &vote, sizeof vote);
    if (vote.no_memory || !shared) {
        memory_free(shared);
        report_free(report);
        return false;
    }
    state.mpi_file = mpi_file;
    state.journal_size = journal_size_for(file);
    state.buffers = !vote.forwards;
    state.usage.writes_to_forward = vote.short_files ? WINDOW_PAYS_FROM : 0;
    if (state.buffers)
        file->dxpl = dxpl_run_by_run();
    *shared = state;
    list_init(&shared->in_journaling);
    file->shared = shared;
    file->report = report;
    return true;
}

void shared_open(const struct handle *handle, struct communicator *communicator)
{
    static bool told;
    struct file *file = handle ? handle->file : NULL;
    bool writes = file && !(file->restrictions & READ_ONLY) && communicator->mpi_driver;
    bool native = writes && lower_of(handle)->native;
    void *mpi_file = native && communicator->mpi_io && h5.tested
                         ? native_driver_handle(lower_of(handle), handle->below)
                         : NULL;
    if (native && writes_need_sync(mpi_file))
        file->restrictions |= COLLECTIVE_ONLY;
    if (!communicator->mpi_io)
        return;
    if (file && file->ranks == MANY_RANKS && !writes && communicator->rank && file->destination) {
        file->destination->delegated = true;
        file->report = NULL;
    }
    bool wanted = writes && file->ranks == MANY_RANKS && !file->shared;
    if (wanted && !mpi.known && communicator->rank == 0 && !told && file->mpi != MPI_MODE_OFF) {
        errors_print("this MPI is neither MPICH, a descendant of it, nor Open MPI, so writes to "
                     "shared files are not merged");
        told = true;
    }
    if (!wanted || !mpi.known || !start_sharing(handle, communicator, mpi_file))
        mpi.Comm_free(&communicator->comm);
}

static void free_state(struct attachment *attachment)
{
    close_keeping_errors(h5.H5Pclose, ((struct shared_dataset *)attachment)->dcpl);
    memory_free(attachment);
}

void shared_learn(struct dataset *dataset)
{
    const struct layout *layout = dataset && dataset->file->shared ? dataset_layout(dataset) : NULL;
    /* Another handle may have done what we would now miss. */
    if (!layout || dataset->attachment || !dataset_has_one_handle(dataset))
        return;
    struct shared_dataset *state = memory_zalloc(sizeof *state);
    if (!state)
        return;
    dataset->attachment = &state->attachment;
    state->attachment.free = free_state;
    if (layout->chunked && !layout->allocates_early && dataset->creation == NOT_CREATED)
        state->allocation = ALLOCATION_UNKNOWN;
    state->dcpl = layout->filtered && dataset->file->mpi == MPI_MODE_RELAXED
                      ? handle_dataset_get(dataset_handle(dataset), H5VL_DATASET_GET_DCPL)
                      : H5I_INVALID_HID;
}

bool shared_buffers(const struct file *file)
{
    return file->shared && file->shared->buffers;
}

bool shared_has_journals(const struct file *file)
{
    return file->shared && file->shared->slots;
}

bool shared_any_journals(void)
{
    return !list_empty(&journaling);
}

void shared_close(struct file *file)
{
    struct shared *shared = file->shared;
    if (shared->journal)
        last_file_was_short = shared->calls_ever <= BREAK_EVEN_CALLS;
    int finalized = 0;
    mpi.Finalized(&finalized);
    if (!finalized) {
        if (shared->journal)
            journal_close(shared);
        if (any_rank(shared, file->report))
            gather_reports(shared);
        mpi.Comm_free(&shared->comm);
    }
    hand_over_report(file, shared->rank == 0);
    if (file->dxpl != *h5.default_dxpl)
        h5.H5Pclose(file->dxpl);
    file->dxpl = *h5.default_dxpl;
    file->shared = NULL;
    list_remove(&shared->in_journaling);
    buffer_free(&shared->replay);
    memory_free(shared);
}

void shared_disown(struct file *file)
{
    struct shared *shared = file->shared;
    for (unsigned slot = 1; slot <= shared->slots; slot++)
        shared->slot[slot].dataset->pinned = false;
    list_remove(&shared->in_journaling);
    file->shared = NULL;
}
