/* usage: scaling append|overwrite|read
 * Runs the same work per rank on 2, 4, 8 and 16 ranks, as far as the launch allows, and prints what
 * it cost the busiest rank. The cost may grow only by a few counters for each rank, and by the
 * data that a rank gathers, which the budget bounds. */
#include "file.h"
#include "spy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    DATASETS = 10,
    STEPS = 100,
    RECORD = 25, /* doubles */
    CALLS_PER_RANK = 8,
    BYTES_PER_RANK = 1024
};

enum figure {
    CALLS,
    BYTES,
    MEMORY,
    SENT,
    RECEIVED,
    FILE_WRITES,
    FIGURES
};

struct job {
    struct file *file;
    hid_t datasets[DATASETS], space;
};

static double value_of(int step, int owner, int version)
{
    return step * 1000 + owner * 10 + version;
}

/* The ranks' records alternate in the file. */
static hid_t select_record(const struct job *job, int step, int owner)
{
    hsize_t start = ((hsize_t)step * job->file->size + owner) * RECORD;
    MUST(H5Sselect_hyperslab(job->space, H5S_SELECT_SET, &start, NULL, &(hsize_t){RECORD}, NULL));
    return job->space;
}

static void write_records(const struct job *job, int owner, int version)
{
    double record[RECORD];
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < RECORD; i++)
            record[i] = value_of(step, owner, version);
        for (int i = 0; i < DATASETS; i++)
            MUST(H5Dwrite(job->datasets[i], H5T_NATIVE_DOUBLE, H5S_BLOCK,
                          select_record(job, step, owner), job->file->collective, record));
    }
}

static int neighbour(const struct job *job)
{
    return (job->file->rank + 1) % job->file->size;
}

static void check_neighbours_record(const struct job *job, int version)
{
    double record[RECORD];
    file_barrier(job->file);
    uint64_t before = spy.independent_writes;
    MUST(H5Dread(job->datasets[1], H5T_NATIVE_DOUBLE, H5S_BLOCK,
                 select_record(job, STEPS / 2, neighbour(job)), H5P_DEFAULT, record));
    spy.independent_writes = before; /* a lone rank writes others' records as they are */
    EXPECT(record[RECORD - 1] == value_of(STEPS / 2, neighbour(job), version), "read %g",
           record[RECORD - 1]);
}

static int append(const struct job *job)
{
    write_records(job, job->file->rank, 1);
    return 1;
}

static int overwrite_neighbour(const struct job *job)
{
    append(job);
    write_records(job, neighbour(job), 2);
    return 2;
}

static int read_neighbour(const struct job *job)
{
    check_neighbours_record(job, append(job));
    return 1;
}

static const struct workload {
    const char *name;
    int (*run)(const struct job *job); /* returns the version that the file ends with */
} workloads[] = {
    {"append", append},
    {"overwrite", overwrite_neighbour},
    {"read", read_neighbour},
};

static void measure(const struct workload *workload, MPI_Comm comm, uint64_t cost[FIGURES])
{
    struct job job = {.file = file_create(file_prepare(comm, DEFAULTS))};
    hsize_t extent = (hsize_t)STEPS * job.file->size * RECORD;
    job.space = MUST(H5Screate_simple(1, &extent, NULL));
    for (int i = 0; i < DATASETS; i++)
        job.datasets[i] =
            MUST(H5Dcreate2(job.file->id, (char[]){(char)('a' + i), 0}, H5T_NATIVE_DOUBLE,
                            job.space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    struct spy before = spy;
    int version = workload->run(&job);
    file_drain(job.file);
    cost[CALLS] = spy.connector.calls - before.connector.calls;
    cost[SENT] = spy.data_sent - before.data_sent;
    cost[RECEIVED] = spy.data_received - before.data_received;
    cost[BYTES] = spy.connector.bytes - before.connector.bytes - cost[SENT] - cost[RECEIVED];
    cost[MEMORY] = counter(job.file->id, "peak_memory");
    cost[FILE_WRITES] = spy.collective_writes + spy.independent_writes - before.collective_writes -
                        before.independent_writes;
    MPI_Allreduce(MPI_IN_PLACE, cost, FIGURES, MPI_UINT64_T, MPI_MAX, comm);

    check_neighbours_record(&job, version);
    for (int i = 0; i < DATASETS; i++)
        MUST(H5Dclose(job.datasets[i]));
    MUST(H5Sclose(job.space));
    file_finish(job.file);
}

static void expect_flat(const uint64_t cost[FIGURES], const uint64_t at_two[FIGURES], int ranks)
{
    static const char *const names[] = {"calls", "bytes", "memory"};
    const uint64_t per_rank[] = {CALLS_PER_RANK, BYTES_PER_RANK, BYTES_PER_RANK};
    const uint64_t own_data = 2 * sizeof(double) * DATASETS * STEPS * RECORD;
    EXPECT(cost[CALLS] > 0 && cost[MEMORY] > 0, "nothing was counted");
    EXPECT(cost[FILE_WRITES] >= 1 && cost[FILE_WRITES] <= 2 * (uint64_t)DATASETS,
           "the writes were not merged");
    EXPECT(cost[SENT] <= own_data * 5 / 4 && cost[RECEIVED] <= 2 * own_data * 5 / 4,
           "a rank sent %" PRIu64 " bytes, or got %" PRIu64, cost[SENT], cost[RECEIVED]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EXPECT(cost[i] <= at_two[i] + at_two[i] / 10 + per_rank[i] * ranks,
               "%s grew from %" PRIu64 " to %" PRIu64, names[i], at_two[i], cost[i]);
}

static void scale(const struct workload *workload)
{
    uint64_t at_two[FIGURES] = {0}, later[FIGURES] = {0};
    if (world_rank == 0)
        printf("| workload | ranks | MPI calls | MPI bytes | peak memory | data sent | "
               "data received | file writes |\n|---|---|---|---|---|---|---|---|\n");
    for (int ranks = 2; ranks <= world_size; ranks *= 2) {
        uint64_t *cost = ranks == 2 ? at_two : later;
        MPI_Comm comm;
        case_begin("%s on %d ranks", workload->name, ranks);
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < ranks, 0, &comm);
        if (world_rank < ranks)
            measure(workload, comm, cost);
        MPI_Comm_free(&comm);
        if (world_rank != 0)
            continue;
        printf("| %s | %d |", workload->name, ranks);
        for (int i = 0; i < FIGURES; i++)
            printf(" %" PRIu64 " |", cost[i]);
        puts("");
        expect_flat(cost, at_two, ranks);
    }
}

/* One workload a launch, since the peak of memory is that of the whole process. */
int main(int argc, char **argv)
{
    const struct workload *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(workloads) && argc == 2; i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            chosen = &workloads[i];
    harness_start();
    EXPECT(chosen && world_size > 1, "usage: mpiexec -n 2..16 scaling append|overwrite|read");
    if (chosen)
        scale(chosen);
    return harness_finish();
}
