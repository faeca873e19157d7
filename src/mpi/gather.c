#include "mpi/gather.h"

#include "base/memory.h"

#include <stdlib.h>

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
void gather_reports(struct shared *shared)
{
    struct file *file = shared->file;
    EACH_DATASET (dataset, &file->datasets, in_file)
        dataset_report(dataset);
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

void hand_over_report(struct file *file, bool root)
{
    size_t size = 0;
    struct report *own = file->report;
    file->report = root && file->destination ? file->destination->report : NULL;
    void *packed = own && file->report ? report_pack(own, &size) : NULL;
    if (packed)
        report_add_packed(file->report, packed, size);
    if (!root && file->destination)
        file->destination->delegated = true;
    file_report(file);
    free(packed);
    report_free(own);
}
