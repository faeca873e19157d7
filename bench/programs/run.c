/* One run of a program: its arguments, its clock and the result that the runner reads. */
#include "support.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct arguments arguments = {.scale = 1};

static double started, stopped;
static char connector[64];

void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    _exit(1);
}

/* Any failed call ends the program, so that the workloads need no checks. */
static herr_t die_of_hdf5_error(hid_t stack, void *unused)
{
    (void)unused;
    H5Eprint2(stack, stderr);
    die("an HDF5 call failed");
}

void start_hdf5(void)
{
    if (H5open() < 0)
        die("HDF5 did not start");
    H5Eset_auto2(H5E_DEFAULT, die_of_hdf5_error, NULL);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void start_clock(void)
{
    if (started == 0)
        started = now();
}

void stop_clock(void)
{
    stopped = now();
}

void note_connector(void)
{
    hid_t file;
    if (!connector[0] && H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, 1, &file) == 1)
        H5VLget_connector_name(file, connector, sizeof connector);
}

hsize_t scaled(hsize_t count)
{
    return (hsize_t)fmax(1, round((double)count * arguments.scale));
}

const char *output_path(hsize_t number)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%llu.h5", arguments.directory, (unsigned long long)number);
    return path;
}

void print_result(void)
{
    printf("seconds=%.6f connector=%s\n", stopped - started, connector);
}
