/* Opening and closing a file through MPI-IO. */
#include "mpi/shared.h"

#include "base/memory.h"
#include "defer/reports.h"
#include "defer/transfer.h"
#include "mpi/gather.h"
#include "mpi/journal.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    WINDOW_PAYS_FROM = 16 /* collective writes */
};

struct link journaling = LIST_EMPTY(journaling);

/* Then the next file makes no window until it has had that many. */
static bool last_file_was_short;

static void *mpi_file_of(const struct handle *handle)
{
    void **mpi_file = NULL;
    H5VL_native_file_optional_args_t query = {.get_vfd_handle = {H5P_DEFAULT, (void **)&mpi_file}};
    H5VL_optional_args_t args = {H5VL_NATIVE_FILE_GET_VFD_HANDLE, &query};
    struct quiet quiet = quiet_begin();
    BELOW(lower_of(handle), file_cls.optional, handle->below, &args, *h5.default_dxpl, NULL);
    quiet_end(quiet);
    return mpi_file ? *mpi_file : NULL;
}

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
    const struct file *file = handle->origin->file;
    /* Before 1.14.3, collective I/O and collective metadata reads had faults. */
    return file->mpi != MPI_MODE_OFF && lower_of(handle)->native && !file->collective_only &&
           h5.version >= HOST_VERSION(1, 14, 3) &&
           (!file->collective_metadata || metadata_can_be_read_alone(lower_of(handle)));
}

static bool start_sharing(const struct handle *handle, const struct company *company,
                          void *mpi_file)
{
    struct file *file = handle->origin->file;
    struct shared state = {
        file,           company->comm,        company->rank,
        company->ranks, .mpi_file = mpi_file, .journal_size = journal_size_for(file)};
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
    state.buffers = !vote.forwards;
    state.habits.aside = vote.short_files ? WINDOW_PAYS_FROM : 0;
    if (state.buffers)
        file->dxpl = transfer_run_by_run();
    *shared = state;
    list_init(&shared->in_journaling);
    file->shared = shared;
    file->report = report;
    return true;
}

void shared_open(const struct handle *handle, struct company *company)
{
    static bool told;
    struct file *file = handle ? handle->origin->file : NULL;
    bool writes = file && file->writable && company->mpi_driver;
    bool native = writes && lower_of(handle)->native;
    void *mpi_file = native && company->mpi_io ? mpi_file_of(handle) : NULL;
    if (native)
        file->collective_only = writes_need_sync(mpi_file);
    if (!company->mpi_io)
        return;
    if (file && file->many_ranks && !file->writable && company->rank && file->destination) {
        destination_delegate(file->destination);
        file->report = NULL;
    }
    bool wanted = writes && file->many_ranks && !file->shared;
    if (wanted && !mpi.known && company->rank == 0 && !told && file->mpi != MPI_MODE_OFF) {
        errors_print("this MPI is neither MPICH, a descendant of it, nor Open MPI, so writes to "
                     "shared files are not merged");
        told = true;
    }
    if (!wanted || !mpi.known || !start_sharing(handle, company, mpi_file))
        mpi.Comm_free(&company->comm);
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
        shared->slot[slot].dataset->journal_slot = 0;
    list_remove(&shared->in_journaling);
    file->shared = NULL;
}
