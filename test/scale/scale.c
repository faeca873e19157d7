/* Many writes, datasets and files, and huge extents, within the budget.
 * SCALE=full in the environment selects the full sizes, and prints how time grows with size. */
#include "job.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#define MIB (1L << 20)
SCRATCH_SUITE(scale);

/* Neighbours are swapped, so that no write continues the one before it. */
static void many_writes(struct job *job)
{
    hid_t file = job_file(job, 0);
    hid_t dataset = job_dataset(job, file, 0, 1, DIMS(job->size * 96), DIMS(64 << 10));
    for (hsize_t i = 0; i < job->size; i++)
        job_access(job, dataset, DIMS((i ^ 1) * 96), DIMS(96), i);
    MUST(H5Dclose(dataset));
    job_close_file(job, file);
}

enum {
    RECORD = 1024,
    RECORDS = 6
};

static hid_t records_dataset(const struct job *job, hid_t file, hsize_t number)
{
    return job_dataset(job, file, number, 1, DIMS((hsize_t)RECORDS * RECORD), NULL);
}

static void many_datasets(struct job *job)
{
    hid_t file = job_file(job, 0);
    for (hsize_t i = 0; i < job->size; i++) {
        hid_t dataset = records_dataset(job, file, i);
        for (hsize_t record = 0; record < RECORDS; record++)
            job_access(job, dataset, DIMS(record * RECORD), DIMS(RECORD), i * RECORDS + record);
        MUST(H5Dclose(dataset));
    }
    job_close_file(job, file);
}

static hid_t *new_ids(hsize_t count)
{
    hid_t *ids = calloc(count, sizeof *ids);
    REQUIRE(ids);
    return ids;
}

static void write_in_turn_and_close(const struct job *job, hid_t *datasets, hsize_t records,
                                    hsize_t bytes)
{
    for (hsize_t record = 0; record < records; record++)
        for (hsize_t i = 0; i < job->size; i++)
            job_access(job, datasets[i], DIMS(record * bytes), DIMS(bytes), i * records + record);
    for (hsize_t i = 0; i < job->size; i++)
        MUST(H5Dclose(datasets[i]));
    free(datasets);
}

static void many_open_datasets(struct job *job)
{
    hid_t file = job_file(job, 0);
    hid_t *datasets = new_ids(job->size);
    for (hsize_t i = 0; i < job->size; i++)
        datasets[i] = records_dataset(job, file, i);
    write_in_turn_and_close(job, datasets, RECORDS, RECORD);
    job_close_file(job, file);
}

static void many_open_files(struct job *job)
{
    const hsize_t records = 128;
    const hsize_t bytes = 4096;
    hid_t *files = new_ids(job->size);
    hid_t *datasets = new_ids(job->size);
    for (hsize_t i = 0; i < job->size; i++) {
        files[i] = job_file(job, i);
        datasets[i] = job_dataset(job, files[i], 0, 1, DIMS(records * bytes), NULL);
    }
    write_in_turn_and_close(job, datasets, records, bytes);
    for (hsize_t i = 0; i < job->size; i++)
        job_close_file(job, files[i]);
    free(files);
}

/* Writes the end of a dataset, across byte 2^32. What lies before is a hole in the file. */
static void over_4_gib(struct job *job)
{
    const hsize_t piece = 60000;
    const hsize_t pieces = ((hsize_t)1 << 32) / piece + 100;
    hid_t file = job_file(job, 0);
    hid_t dataset = job_dataset(job, file, 0, 1, DIMS(pieces * piece), NULL);
    for (hsize_t i = pieces - job->size; i < pieces; i++)
        job_access(job, dataset, DIMS(i * piece), DIMS(piece), i);
    MUST(H5Dclose(dataset));
    job_close_file(job, file);
}

/* An odd multiplier visits each slot of 2^44 at most once. */
static void sparse_2_to_the_50(struct job *job)
{
    const hsize_t side = (hsize_t)1 << 25;
    hid_t file = job_file(job, 0);
    hid_t line = job_dataset(job, file, 0, 1, DIMS(side * side), DIMS(1024));
    hid_t plane = job_dataset(job, file, 1, 2, (hsize_t[]){side, side}, (hsize_t[]){32, 32});
    for (hsize_t i = 0; i < job->size; i++) {
        hsize_t at = i * 0x9e3779b97f4a7c15U * 64 % (side * side);
        job_access(job, line, DIMS(at), DIMS(40), i);
        job_access(job, plane, (hsize_t[]){at / side, at % side}, (hsize_t[]){1, 40}, i);
    }
    MUST(H5Dclose(line));
    MUST(H5Dclose(plane));
    job_close_file(job, file);
}

/* Each write is a box of 2 x 2 x 2 in the first, a middle and the last dimension. */
static void rank_32(struct job *job)
{
    hsize_t dims[H5S_MAX_RANK];
    hsize_t chunk[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    hsize_t places = 1;
    for (int d = H5S_MAX_RANK - 1; d >= 0; d--) {
        count[d] = d == 0 || d == 15 || d == H5S_MAX_RANK - 1 ? 2 : 1;
        dims[d] = count[d] == 2 || places < job->size ? 2 : 1;
        chunk[d] = d >= 22 ? dims[d] : 1;
        places *= dims[d] / count[d];
    }
    hid_t file = job_file(job, 0);
    for (hsize_t chunked = 0; chunked < 2; chunked++) {
        hid_t dataset = job_dataset(job, file, chunked, H5S_MAX_RANK, dims, chunked ? chunk : NULL);
        for (hsize_t i = 0; i < job->size; i++) {
            hsize_t start[H5S_MAX_RANK] = {0};
            hsize_t rest = i;
            for (int d = H5S_MAX_RANK - 1; d >= 0; d--) {
                start[d] = rest % (dims[d] / count[d]);
                rest /= dims[d] / count[d];
            }
            job_access(job, dataset, start, count, i);
        }
        MUST(H5Dclose(dataset));
    }
    job_close_file(job, file);
}

/* One cycle: open, three writes to one of 100 places, close. Only the last 100 can be checked. */
static void cycle(struct job *job, bool reopens_file)
{
    const hsize_t places = 100;
    const hsize_t bytes = 128;
    /* Each open allocates HDF5's 516 KiB metadata cache. On the heap it moves once, at a moment
     * that depends on chance, and that would look like growth. */
    mallopt(M_MMAP_THRESHOLD, MIB / 2);
    hid_t file = job_file(job, 0);
    MUST(H5Dclose(job_dataset(job, file, 0, 1, DIMS(places * 3 * bytes), NULL)));
    for (hsize_t i = job->checks ? job->size - places : 0; i < job->size; i++) {
        if (i == job->size / 2)
            job_warmed_up(job);
        if (reopens_file) {
            MUST(H5Fclose(file));
            file = job_reopen_file(job, 0);
        }
        hid_t dataset = job_reopen_dataset(file, 0);
        for (hsize_t part = 0; part < 3; part++)
            job_access(job, dataset, DIMS((i % places * 3 + part) * bytes), DIMS(bytes), i + part);
        MUST(H5Dclose(dataset));
    }
    job_close_file(job, file);
}

static void dataset_cycles(struct job *job)
{
    cycle(job, false);
}

static void file_cycles(struct job *job)
{
    cycle(job, true);
}

struct trial {
    pattern *run;
    hsize_t quick, full;
    bool steady; /* the second half must not grow the process */
};

static struct job write_and_check(pattern *run, const char *options, hsize_t size)
{
    struct job job = {options, size, .checks = false};
    cr_assert(job_run(&job, run), "writing failed");
    cr_assert(!options || job_run(&(struct job){NULL, size, .checks = true}, run), "wrong data");
    return job;
}

static void compare_with_native(struct trial trial)
{
    bool full = getenv("SCALE");
    long budget = trial.steady ? MIB : (full ? 256 : 8) * MIB;
    char options[32];
    snprintf(options, sizeof options, "budget=%ld", budget);
    hsize_t size = full ? trial.full : trial.quick;
    struct job native = write_and_check(trial.run, NULL, size);
    struct job ours = write_and_check(trial.run, options, size);
    printf("%s, size %llu, budget %ld MiB: native %.2f s, %.1f MiB; connector %.2f s, %.1f MiB\n",
           criterion_current_test->name, (unsigned long long)size, budget / MIB, native.seconds,
           (double)native.peak_resident / MIB, ours.seconds, (double)ours.peak_resident / MIB);
    if (full)
        printf("    %.1f times the CPU time of a tenth of the size\n",
               ours.seconds / write_and_check(trial.run, options, size / 10).seconds);

    cr_expect_leq(ours.peak_memory, (uint64_t)budget, "counted %llu bytes",
                  (unsigned long long)ours.peak_memory);
    /* A sanitizer's own memory hides the program's. */
    if (SANITIZED)
        return;
    if (trial.steady)
        cr_expect_leq(ours.resident_growth, native.resident_growth + MIB / 4, "grew by %ld bytes",
                      ours.resident_growth);
    else
        cr_expect_leq(ours.peak_resident, native.peak_resident + budget + budget / 4);
}

#define SCALE_TEST(name, ...)                                                                      \
    Test(scale, name)                                                                              \
    {                                                                                              \
        compare_with_native((struct trial){name, __VA_ARGS__});                                    \
    }

SCALE_TEST(many_writes, .quick = 150000, .full = 10000000)
SCALE_TEST(many_datasets, .quick = 2500, .full = 100000)
SCALE_TEST(many_open_datasets, .quick = 2500, .full = 100000)
SCALE_TEST(many_open_files, .quick = 40, .full = 1000)
SCALE_TEST(over_4_gib, .quick = 400, .full = 71682)
SCALE_TEST(sparse_2_to_the_50, .quick = 4000, .full = 200000)
SCALE_TEST(rank_32, .quick = 2000, .full = 200000)
SCALE_TEST(dataset_cycles, .quick = 10000, .full = 1000000, .steady = true)
SCALE_TEST(file_cycles, .quick = 2000, .full = 1000000, .steady = true)
