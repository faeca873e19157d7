#include "job.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

struct name {
    char text[24];
};

static struct name name_of(hsize_t number)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%llu", (unsigned long long)number);
    return name;
}

hid_t job_reopen_file(const struct job *job, hsize_t number)
{
    return open_file(name_of(number).text, job->checks ? H5F_ACC_RDONLY : H5F_ACC_RDWR,
                     job->options);
}

hid_t job_file(const struct job *job, hsize_t number)
{
    return job->checks ? job_reopen_file(job, number)
                       : create_file(name_of(number).text, job->options);
}

void job_close_file(struct job *job, hid_t file)
{
    if (job->options) {
        MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
        uint64_t peak = counter(file, "peak_memory");
        if (peak > job->peak_memory)
            job->peak_memory = peak;
    }
    MUST(H5Fclose(file));
}

hid_t job_reopen_dataset(hid_t file, hsize_t number)
{
    return MUST(H5Dopen2(file, name_of(number).text, H5P_DEFAULT));
}

hid_t job_dataset(const struct job *job, hid_t file, hsize_t number, int rank, const hsize_t *dims,
                  const hsize_t *chunk)
{
    if (job->checks)
        return job_reopen_dataset(file, number);
    hid_t space = MUST(H5Screate_simple(rank, dims, NULL));
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    if (chunk)
        MUST(H5Pset_chunk(dcpl, rank, chunk));
    hid_t dataset = MUST(H5Dcreate2(file, name_of(number).text, H5T_NATIVE_UCHAR, space,
                                    H5P_DEFAULT, dcpl, H5P_DEFAULT));
    MUST(H5Pclose(dcpl));
    MUST(H5Sclose(space));
    return dataset;
}

void job_access(const struct job *job, hid_t dataset, const hsize_t *start, const hsize_t *count,
                uint64_t key)
{
    static uint64_t wanted[JOB_BOX_MAX / 8];
    static unsigned char found[JOB_BOX_MAX];
    hid_t space = MUST(H5Dget_space(dataset));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    hid_t memory = MUST(H5Screate_simple(H5Sget_simple_extent_ndims(space), count, NULL));
    size_t bytes = (size_t)H5Sget_select_npoints(space);
    REQUIRE(bytes <= JOB_BOX_MAX);
    for (size_t i = 0; i * 8 < bytes; i++)
        wanted[i] = ((key + 1) * 0x9e3779b97f4a7c15U + i) | 0x0100010001000100U;
    if (job->checks) {
        MUST(H5Dread(dataset, H5T_NATIVE_UCHAR, memory, space, H5P_DEFAULT, found));
        REQUIRE(memcmp(found, wanted, bytes) == 0);
    } else {
        MUST(H5Dwrite(dataset, H5T_NATIVE_UCHAR, memory, space, H5P_DEFAULT, wanted));
    }
    MUST(H5Sclose(memory));
    MUST(H5Sclose(space));
}

static struct rusage usage(void)
{
    struct rusage usage;
    MUST(getrusage(RUSAGE_SELF, &usage));
    return usage;
}

void job_warmed_up(struct job *job)
{
    job->resident_growth = -usage().ru_maxrss * 1024;
}

struct launch {
    struct job *job;
    pattern *run;
};

static void measure(const void *argument)
{
    const struct launch *launch = argument;
    /* The kernel counts resident pages in batches for each CPU, so moving blurs the figures. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one));

    struct rlimit files;
    MUST(getrlimit(RLIMIT_NOFILE, &files));
    files.rlim_cur = files.rlim_max;
    MUST(setrlimit(RLIMIT_NOFILE, &files));

    /* A forked child counts library pages as it touches them again, and looking up a plugin touches
     * over a megabyte that any fresh process has resident. So native's run looks it up too. */
    MUST(H5Pclose(MUST(access_list_for(""))));

    struct job *job = launch->job;
    launch->run(job);
    struct rusage used = usage();
    job->peak_resident = used.ru_maxrss * 1024;
    job->resident_growth += job->peak_resident;
    job->seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                   (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

bool job_run(struct job *job, pattern *run)
{
    struct launch launch = {shared_memory(sizeof *job), run};
    *launch.job = *job;
    int status = in_child(measure, &launch);
    *job = *launch.job;
    return status == 0;
}
