/* What the connector knows of a file, however often it is open.
 *
 * Data is buffered only while `handles` is positive, so a close is still to come that can report a
 * failure. The first failure sticks. It fails every flush, and one write and one close:
 *
 *     NO_FAILURE -> FAILURE_NEW -write-> FAILURE_OWED_TO_CLOSE -close-> FAILURE_REPORTED
 *                              \-close-> FAILURE_OWED_TO_WRITE -write-/
 */
#pragma once

#include "base/inodes.h"
#include "base/table.h"
#include "host/lower.h"
#include "report/destination.h"

enum failure {
    NO_FAILURE,
    FAILURE_NEW,
    FAILURE_OWED_TO_WRITE,
    FAILURE_OWED_TO_CLOSE,
    FAILURE_REPORTED
};

/* What the engine must not do with a file or a dataset. The layers above know why. */
enum restriction {
    READ_ONLY = 1,
    EXPOSED = 2, /* the program can reach the bytes past us */
    ATOMIC = 4,
    COLLECTIVE_ONLY = 8, /* HDF5 refuses independent writes, or may */
    NO_BUFFERING = READ_ONLY | EXPOSED | ATOMIC | COLLECTIVE_ONLY,

    NO_HOLDING = 16,     /* a dataset that the program closes is closed below */
    NO_REOPENING = 32,   /* every open goes below, even of a held dataset */
    NO_ALLOCATING = 64,  /* this process cannot grow a dataset, store a chunk or flush by itself */
    NO_SIEVING = 128,    /* gaps between written elements must not be rewritten */
    OTHER_WRITERS = 256, /* nothing is known to be blank, and our data may be joined with theirs */
    ODD_DRIVER = 512,    /* it may call HDF5 at any moment, even in an iteration */
    NO_DATASET_FLUSH = 1024, /* the program would see it, by a callback */
    NO_SIEVE_BUFFER = 2048,
    FROM_DRIVER = ODD_DRIVER | COLLECTIVE_ONLY | NO_HOLDING | NO_REOPENING | NO_ALLOCATING |
                  NO_SIEVING | OTHER_WRITERS
};

struct file {
    struct table_node by_number;
    struct link in_all; /* in the order of opening, which is the same on every rank */
    size_t references;
    unsigned long number; /* 0 if the connector below gives none */
    char *name;
    struct inodes inodes; /* as it was opened */
    unsigned handles;     /* that the program opened and has not closed */
    enum {
        FILE_EXISTED,
        FILE_CREATED,
        FILE_CREATED_AND_FLUSHED /* or left to a parent process to flush */
    } age;
    unsigned restrictions;
    enum failure failure;
    char *failure_text;

    uint64_t budget, max_age_ns;
    hid_t dxpl; /* for our own reads and writes */
    unsigned threads;
    bool collective_metadata; /* see host/metadata.h */

    /* A filter or a driver may call HDF5 from inside any of these. An iteration's callback does so
     * where it is safe. */
    unsigned calls_below, iterations, drains;

    struct table datasets_by_token;
    struct link datasets;

    /* For src/buffer: */
    struct link pending, held, grown, postponed;
    struct link in_waiting;  /* while `pending` has members */
    struct handle *unclosed; /* see close_late */
    uint64_t pending_since;
    bool stored, sieved; /* see buffer/caches.h */

    /* For src/mpi and above: */
    enum {
        NO_MPI,
        ONE_RANK,
        MANY_RANKS
    } ranks;
    enum mpi_mode mpi;
    bool mounted;
    bool loads_whole, twins_sought; /* see route/twins.h */
    struct shared *shared;          /* NULL where everything is forwarded */

    struct counters counters; /* of the datasets that are gone, and of the file itself */
    struct destination *destination;
    struct report *report;
};

/* One H5Fopen, H5Fcreate or H5Freopen. Every handle reached from it points to it. */
struct open_file {
    struct lower lower;
    struct file *file; /* NULL where the connector only passes calls on */
    size_t references;
    enum {
        OPEN_FILE_CLOSED,
        OPEN_FILE_NEW, /* HDF5 has yet to make its post-open call */
        OPEN_FILE_READY
    } state;
    struct wrap {
        struct open_file *open_file;
        void *below;
    } wrap; /* the wrap context, unless the connector below has one too */
};

/* Visits every file, whatever the body opens or closes. The body must not leave the loop. */
#define EACH_FILE(file) for (struct file *file = NULL; (file = file_after(file));) /* NOLINT */

/* Trades a reference to one file for one to the next. NULL comes before and after them all. */
struct file *file_after(struct file *file);

/* An unregistered file with one reference, or NULL without memory. */
struct file *file_new(const char *name, const struct options *options, bool shared);

/* Returns `file` under this number, or frees it and returns the file that has the number. */
struct file *file_register(struct file *file, unsigned long number);

/* A reference to the file with this number, or NULL. */
struct file *file_find(unsigned long number);

/* A file that HDF5 has opened by itself, coming from `parent`. NULL without memory. */
struct file *file_reached_from(const struct file *parent, unsigned long number, const char *name);

void file_release(struct file *file);
void open_file_release(struct open_file *open_file);

/* Set once HDF5 has begun to close: from then on nothing is buffered. */
extern bool library_closing;

static inline bool file_may_buffer(const struct file *file)
{
    return !(file->restrictions & NO_BUFFERING) && file->handles && !library_closing;
}

/* Why not. */
static inline enum forward_reason file_obstacle(const struct file *file)
{
    return file->restrictions & (ATOMIC | COLLECTIVE_ONLY) ? FORWARD_MPI : FORWARD_FILE;
}

/* Whether the present call has come back in from the middle of I/O on the file. */
static inline bool file_is_busy(const struct file *file)
{
    return file->calls_below > file->iterations || file->drains;
}

static inline void file_note_flush(struct file *file)
{
    file->age = file->age == FILE_EXISTED ? FILE_EXISTED : FILE_CREATED_AND_FLUSHED;
}

/* Whether it has a failure that no close has reported. */
static inline bool file_has_news(const struct file *file)
{
    return file->failure == FAILURE_NEW || file->failure == FAILURE_OWED_TO_CLOSE;
}

void file_fail(struct file *file, const char *dataset, const char *cause);

/* Whether this write or close is the one that must fail. */
bool file_pays(struct file *file, enum failure owed);

/* Pushes the failure for the program to see, and returns -1. */
herr_t file_raise(const struct file *file);

/* Prints a failure that no close has reported. */
void file_print_failure(struct file *file);

/* Records its budget and the peak of memory in its report. */
void file_report(struct file *file);
