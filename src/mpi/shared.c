#include "mpi/shared.h"

#include "core/memory.h"
#include "core/report.h"
#include "defer/drain.h"
#include "defer/reports.h"
#include "mpi/journal.h"
#include "mpi/mpi_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SELECTION_IO_OFF = 1,
    AGREEMENT_MAX = 32,
    WINDOW_PAYS_FROM = 16 /* collective writes */
};

/* Then the next file makes no window until it has had that many. */
static bool last_file_was_short;

void agree(struct shared *shared, void *words, size_t bytes)
{
    int64_t mine[AGREEMENT_MAX];
    memcpy(mine, words, bytes);
    if (COMMUNICATE(shared, bytes, Allreduce, mine, words, (int)(bytes / sizeof *mine), mpi.int64,
                    mpi.max, shared->comm) != 0)
        file_fail(shared->file, "(any)", "MPI_Allreduce failed");
}

struct company shared_company(hid_t fapl)
{
    struct company company = {0};
    if (!h5.H5Pget_fapl_mpio)
        return company;
    unsigned long features = 0;
    struct quiet quiet = quiet_begin();
    h5.H5FDdriver_query(h5.H5Pget_driver(fapl), &features);
    company.mpi_driver = features & H5FD_FEAT_HAS_MPI;
    if (company.mpi_driver && mpi_load()) {
        company.mpi_io = h5.H5Pget_fapl_mpio(fapl, &company.comm, NULL) >= 0;
        company.comm = mpi_adopt(company.comm);
        if (company.mpi_io) {
            mpi.Comm_rank(company.comm, &company.rank);
            mpi.Comm_size(company.comm, &company.ranks);
        }
    }
    quiet_end(quiet);
    company.many_ranks = company.mpi_driver && company.ranks != 1;
    return company;
}

static bool same_on_disk(struct file *a, struct file *b)
{
    for (struct file **file = (struct file *[]){a, b, NULL}; *file; file++) {
        struct stat status;
        if (!(*file)->inode && stat((*file)->name, &status) == 0)
            (*file)->inode = hash_bytes(status.st_dev, &status.st_ino, sizeof status.st_ino) | 1;
    }
    return a->inode && a->inode == b->inode;
}

/* HDF5 takes a file that is opened twice through MPI-IO for two files, so nothing tells us when one
 * looks at the other's data. Neither buffers any more. */
static void look_for_twins(struct file *file)
{
    static bool mpi_in_use;
    if (!(mpi_in_use |= file->mpi_driver))
        return;
    LIST_EACH (link, &all_files) {
        struct file *other = OWNER(link, struct file, in_all);
        if (other == file || !other->handles || !(file->mpi_driver || other->mpi_driver) ||
            !same_on_disk(file, other))
            continue;
        file->exposed = other->exposed = true;
        drain_file(other, DRAIN_QUERY);
        if (other->shared && !shared_settle_file(other))
            h5.H5Eclear2(H5E_DEFAULT);
    }
}

/* With selection I/O, ROMIO would write several runs by rewriting what lies between them, and could
 * undo another rank's write. */
static hid_t independent_dxpl(void)
{
    int mode = SELECTION_IO_OFF;
    hid_t dxpl = h5.H5Pcreate(*h5.dxpl_class);
    h5.H5Pset(dxpl, "selection_io_mode", &mode);
    return dxpl;
}

static bool start_sharing(const struct handle *handle, const struct company *company)
{
    struct file *file = handle->origin->file;
    struct shared state = {file, company->comm, company->rank, company->ranks};
    struct shared *shared = memory_alloc(sizeof *shared);
    struct report *report = file->report ? report_new() : NULL;
    mpi.Comm_set_errhandler(state.comm, mpi.errors_return);

    /* Before 1.14.3, collective writes to several datasets had faults. */
    struct quiet quiet = quiet_begin();
    bool buffers = file->mpi != MPI_MODE_OFF && lower_of(handle)->native &&
                   h5.version >= HOST_VERSION(1, 14, 3) && mpi_file_learn(&state, handle);
    struct {
        int64_t no_memory, forwards, short_files;
    } vote = {!shared, !buffers, last_file_was_short};
    agree(&state, &vote, sizeof vote);
    state.buffers = !vote.no_memory && !vote.forwards;
    state.habits.aside = vote.short_files ? WINDOW_PAYS_FROM : 0;
    if (state.buffers)
        file->dxpl = independent_dxpl();
    quiet_end(quiet);
    if (vote.no_memory || !shared) {
        memory_free(shared);
        report_free(report);
        return false;
    }
    *shared = state;
    file->shared = shared;
    file->report = report;
    return true;
}

void shared_open(const struct handle *handle, struct company *company)
{
    static bool told;
    struct file *file = handle ? handle->origin->file : NULL;
    if (file)
        look_for_twins(file);
    if (!company->mpi_io)
        return;
    if (file && file->many_ranks && !file->writable && company->rank && file->destination) {
        destination_delegate(file->destination);
        file->report = NULL;
    }
    bool wanted = file && file->many_ranks && file->writable && !file->shared;
    if (wanted && !mpi.known && company->rank == 0 && !told && file->mpi != MPI_MODE_OFF) {
        errors_print("this MPI is neither MPICH, a descendant of it, nor Open MPI, so writes to "
                     "shared files are not merged");
        told = true;
    }
    if (!wanted || !mpi.known || !start_sharing(handle, company))
        mpi.Comm_free(&company->comm);
}

bool shared_buffers(const struct file *file)
{
    return file->shared && file->shared->buffers;
}

static void send_report(struct shared *shared, int to)
{
    size_t size = 0;
    void *packed = shared->file->report ? report_pack(shared->file->report, &size) : NULL;
    int64_t bytes = packed && size <= INT32_MAX ? (int64_t)size : 0, wanted = 0;
    mpi.Send(&bytes, 1, mpi.int64, to, 0, shared->comm);
    mpi.Recv(&wanted, 1, mpi.int64, to, 0, shared->comm, mpi.status_ignore);
    if (wanted)
        mpi.Send(packed, (int)bytes, mpi.byte, to, 0, shared->comm);
    free(packed);
}

static void receive_report(struct shared *shared, int from)
{
    int64_t bytes = 0;
    mpi.Recv(&bytes, 1, mpi.int64, from, 0, shared->comm, mpi.status_ignore);
    void *packed = bytes && shared->file->report ? malloc((size_t)bytes) : NULL;
    int64_t wanted = packed != NULL;
    mpi.Send(&wanted, 1, mpi.int64, from, 0, shared->comm);
    if (packed &&
        mpi.Recv(packed, (int)bytes, mpi.byte, from, 0, shared->comm, mpi.status_ignore) == 0)
        report_add_packed(shared->file->report, packed, (size_t)bytes);
    free(packed);
}

/* Up a binomial tree to rank 0, so that no rank hears from more than a few. */
static void gather_reports(struct shared *shared)
{
    struct file *file = shared->file;
    LIST_EACH (link, &file->datasets)
        reports_harvest(OWNER(link, struct dataset, in_file));
    if (file->report) {
        struct counters traffic = {0};
        traffic.count[COUNT_MPI_CALLS] = file->counters.count[COUNT_MPI_CALLS];
        traffic.count[COUNT_MPI_BYTES] = file->counters.count[COUNT_MPI_BYTES];
        report_add(file->report, file->name, NULL, &traffic);
        report_note(file->report, file->budget, memory_peak(), (unsigned)shared->ranks);
    }
    for (int distance = 1; distance < shared->ranks; distance *= 2) {
        if (shared->rank & distance) {
            send_report(shared, shared->rank - distance);
            break;
        }
        if (shared->rank + distance < shared->ranks)
            receive_report(shared, shared->rank + distance);
    }
}

static void hand_over_report(struct file *file, bool root)
{
    size_t size = 0;
    struct report *own = file->report;
    file->report = root && file->destination ? destination_report(file->destination) : NULL;
    void *packed = own && file->report ? report_pack(own, &size) : NULL;
    if (packed)
        report_add_packed(file->report, packed, size);
    if (!root && file->destination)
        destination_delegate(file->destination);
    reports_note(file);
    free(packed);
    report_free(own);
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
    memory_free(shared);
}
