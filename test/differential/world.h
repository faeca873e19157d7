/* The files, links and handles of one run: enough of a model to make sensible calls. It holds no
 * data and predicts nothing, because native HDF5 is the oracle. */
#pragma once

#include "random.h"
#include "trace.h"
#include "types.h"

#include <sys/param.h>

enum {
    MAX_RANK = 4,
    NAMES = 6,       /* the links g/d0 to g/d5 */
    SECOND_FILE = 4, /* the first name that lies in the second file */
    MAX_DATASETS = 64
};

enum driver {
    DRIVER_SEC2,
    DRIVER_CORE,
    DRIVER_FAMILY
};

/* What stays the same throughout a sequence. */
struct setting {
    enum driver driver;
    H5F_libver_t format;
    H5F_close_degree_t degree;
    bool no_sieve, small_cache, flush_callback;
    size_t bytes; /* the rough size of a dataset */
    /* Unwritten elements of a dataset that is never filled show what lay in the file before, which
     * depends on the order of allocation. So a sequence has such datasets or frees space, never
     * both. */
    bool frees_space;
};

struct dataset {
    const struct type *type;
    H5D_layout_t layout;
    int rank, file;
    hsize_t dims[MAX_RANK], older[MAX_RANK], chunk[MAX_RANK];
    hsize_t limit[MAX_RANK]; /* how far steps grow it */
    int filters;
    bool external, committed;
    bool swizzled; /* unlimited past the first dimension: native miscopies and misconverts its index
                    */
    bool plain_edges; /* partial edge chunks are not filtered */
    bool compressed;  /* stored sizes and bytes depend on the encoder */
    bool mapped;      /* a virtual dataset depends on its name and extent */
    bool rigid;       /* its extent must not change */
};

struct handle {
    hid_t id; /* 0 if closed, as all ids here */
    int name;
    struct dataset *dataset;
};

struct file {
    hid_t id, second_id;
    bool exists;
    /* Native tries to copy, convert and write raw chunks even then, and cannot close the file. */
    bool read_only;
    bool many_views; /* its datasets may be open through something other than `id` */
};

extern struct world {
    struct setting setting;
    const char *options; /* NULL in a native run */
    bool in_hook;        /* see reentry.h */
    hid_t fapl;
    struct file files[2];
    bool mounted; /* the second file, on /mnt of the first */
    bool swmr;    /* SWMR allows no deleting or copying: native then damages its own cache */
    /* A multi-dataset call tags all new metadata with its first dataset, and native may then fail
     * to flush or refresh the others one by one. */
    bool mistagged;
    struct dataset datasets[MAX_DATASETS], *links[NAMES];
    int dataset_count;
    struct handle handles[NAMES][2];
    hid_t bystander; /* a group, attribute or type that stays open */
} world;

/* `options` is NULL for a native run. */
void world_begin(const struct setting *setting, const char *options);
/* Closes everything, then observes the files' contents natively. */
void world_end(void);

int file_of(int name);
const char *file_name(int file);
hid_t file_open(int file, unsigned flags);
hid_t file_id(int file); /* opens or creates it if need be; negative on failure */
void file_close(int file, hid_t *id);
void close_objects(int file); /* all but the file's first id */
void file_create(int file);
void file_unmount(void);
void observe_contents(hid_t id, int file);
void observe_on_disk(int file);

/* The file id and the path that lead to a name now. */
hid_t root_of(int name);
const char *path_of(int name);

hid_t any_access_list(const struct dataset *dataset);
struct handle *handle_for(int name); /* opens it if need be; NULL on failure */
bool handle_open(struct handle *handle, int name);
void handle_close(struct handle *handle);
void close_handles_of(const struct dataset *dataset);
void release(hid_t *id);

hsize_t product(int rank, const hsize_t *dims);
bool resize(struct handle *handle, const hsize_t *dims);
void observe_extent(struct handle *handle);
