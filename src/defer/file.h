/* What the connector knows of a file, however often it is open.
 *
 * Invariants:
 * 1. Data is buffered only while `handles` is positive, so a close is still to come that can
 *    report a failure.
 * 2. The first failure sticks. It fails the next write, every flush, and the close. */
#pragma once

#include "base/list.h"
#include "base/place.h"
#include "base/table.h"
#include "host/lower.h"
#include "report/counters.h"

struct file {
    struct table_node by_number;
    struct link in_all; /* in the order of opening, which is the same on every rank */
    size_t references;
    unsigned long number; /* 0 if the connector below gives none */
    char *name;
    struct place place; /* as it was opened */

    uint64_t budget, max_age_ns;
    unsigned threads;
    enum mpi_mode mpi;

    unsigned handles; /* that the program opened and has not closed */
    bool writable, swmr, mounted, atomic;
    bool exposed;         /* the program has the driver's own handle, or another route to it */
    bool twins_sought;    /* see mpi/routes.h */
    bool created;         /* by H5Fcreate */
    bool flushed;         /* ever, or left to a parent process to flush */
    bool loads_whole;     /* its driver reads a file as it opens it */
    bool mpi_driver;      /* even with one rank */
    bool many_ranks;      /* so other processes write to it too */
    bool collective_only; /* HDF5 refuses independent writes to it, or may */
    bool collective_metadata;
    struct shared *shared; /* src/mpi's state, or NULL where it forwards everything */
    hid_t dxpl;            /* for our own reads and writes */

    struct link datasets, pending, held, grown, lost;
    struct link in_waiting; /* while `pending` has members */
    uint64_t pending_since;

    bool emitted, sieved; /* since caches_flush and caches_prepare_for_copy */
    bool failed, write_failed, close_failed;
    char *failure;

    struct counters counters; /* of the datasets that are gone, and of the file itself */
    struct destination *destination;
    struct report *report;
};

/* One H5Fopen, H5Fcreate or H5Freopen. Every handle reached from it points to it. */
struct origin {
    struct lower lower;
    struct file *file; /* NULL where the connector only passes calls on */
    size_t references;
    bool open;
    struct wrap {
        struct origin *origin;
        void *below;
    } wrap; /* the wrap context, unless the connector below has one too */
};

extern struct link all_files;

/* An unregistered file with one reference, or NULL without memory. */
struct file *file_new(const char *name, const struct options *options, bool many_ranks);

/* Returns `file` under this number, or frees it and returns the file that has the number. */
struct file *file_register(struct file *file, unsigned long number);

/* A reference to the file with this number, or NULL. */
struct file *file_find(unsigned long number);

/* A file that HDF5 has opened by itself, coming from `parent`. NULL without memory. */
struct file *file_reached_from(const struct file *parent, unsigned long number, const char *name);

void file_release(struct file *file);
void origin_release(struct origin *origin);

/* Set once HDF5 has begun to close: from then on nothing is buffered. */
extern bool library_closing;

/* It was forked and has run no other program, so its normal end may well be _exit. */
extern bool process_is_worker;

static inline bool file_may_buffer(const struct file *file)
{
    return file->writable && file->handles && !file->exposed && !file->atomic &&
           !file->collective_only && !library_closing;
}

/* Why not. */
static inline enum forward_reason file_obstacle(const struct file *file)
{
    return file->atomic || file->collective_only ? FORWARD_MPI : FORWARD_FILE;
}

/* Whether it has a failure that no close has reported. */
static inline bool file_has_news(const struct file *file)
{
    return file->failed && !file->close_failed;
}

void file_fail(struct file *file, const char *dataset, const char *cause);

/* Pushes the failure for the program to see, and returns -1. */
herr_t file_raise(const struct file *file);

/* Prints a failure that no close has reported. */
void file_print_failure(struct file *file);
