/* A file that ranks share, which is checked against its models once it is closed. */
#pragma once

#include "harness.h"

#define NATIVE NULL /* in place of options: no connector */
#define DEFAULTS ""

/* Before a name, it chooses ROMIO's driver for local disks. Open MPI has no such thing. */
#ifdef OPEN_MPI
#define UFS ""
#else
#define UFS "ufs:"
#endif

struct sheet;

struct file {
    hid_t id, access;
    hid_t collective; /* a transfer list */
    MPI_Comm comm;
    int rank, size;
    bool coalesced;
    bool deferring; /* whether small collective writes must be held back */
    bool relaxed;   /* and those to compressed datasets */
    bool needs_sync;
    char path[32];
    const char *prefix; /* of the name under MPI-IO, which chooses ROMIO's driver */
    int sheet_count;
    struct sheet *sheets[64];
};

/* Makes every file native, to show that the tests expect what native does. */
extern bool native_only;

/* Puts mpi=relaxed before every file's own options. */
extern bool relaxed_by_default;

/* A file that is not created yet, so that the caller can adjust `access`. */
struct file *file_prepare(MPI_Comm comm, const char *options);
/* Replaces its hints by a list of names and values that ends with NULL. */
void file_set_hints(struct file *file, const char *const *hints);
/* Has HDF5 refuse independent writes to it, as on NFS. */
void file_require_sync(struct file *file);
struct file *file_create(struct file *file);
/* Both of those, on all ranks. */
struct file *file_start(const char *options);

/* Closes the file's datasets and the file, and opens them again. */
void file_reopen(struct file *file);
void file_close_sheets(struct file *file);
/* Closes what is open, runs file_verify and frees the file. */
void file_finish(struct file *file);
/* Reads the closed file with neither MPI nor the connector, on its first rank. */
void file_verify(const struct file *file);

/* An access list for another file, with the same connector as this one. */
hid_t file_other_access(const struct file *file);

void file_flush(const struct file *file);
/* Has the connector write, if there is one, and leaves the metadata alone. */
void file_drain(const struct file *file);
void file_barrier(const struct file *file);
uint64_t file_sum(const struct file *file, uint64_t mine);
