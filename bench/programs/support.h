/* What the workload programs share. They are plain HDF5 programs that know of no connector. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>

enum {
    MAX_RANK = 4,
    RECORD = 13 /* doubles in a small record: about 100 bytes */
};

#define AT(...) ((const hsize_t[]){__VA_ARGS__})

struct workload {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define WORKLOAD(function) {#function, function}
// clang-format on

/* Each program lists its tables here. A null ends the list, and a null name each table. */
extern const struct workload *const workload_tables[];

struct arguments {
    const char *directory; /* for the output */
    const char *source;    /* the file that a reading workload takes */
    double scale;
};
extern struct arguments arguments;

/* choose.c. Returns the exit status. */
int run_workload(int argc, char **argv);

/* run.c */
void start_hdf5(void);
void print_result(void);
_Noreturn void die(const char *message);
hsize_t scaled(hsize_t count);
const char *output_path(hsize_t number);
/* The time runs from the first start_clock to the last stop_clock. */
void start_clock(void);
void stop_clock(void);
/* Records which connector serves the open file. */
void note_connector(void);

/* data.c. The memory lasts until exit, and every run gets the same values. */
void *allocate(size_t bytes);
hsize_t random_below(hsize_t bound);
double *noise(hsize_t count);
double *weather(hsize_t frames, hsize_t rows, hsize_t columns);
hsize_t *ascending(hsize_t count);
hsize_t *permutation(hsize_t count);

/* calls.c */
struct layout {
    int rank;
    hsize_t dims[MAX_RANK];
    hsize_t chunk[MAX_RANK]; /* contiguous if zero */
    bool unlimited;          /* along the first axis */
    unsigned gzip;           /* with shuffle */
    hid_t type;              /* double if zero */
};

/* What the helpers below pass to H5Fcreate and H5Dwrite. */
extern hid_t access_list, transfer_list;

hid_t create_numbered_file(hsize_t number);
hid_t create_file(void);
void close_file(hid_t file);
/* A distinct name for each number, valid until the next call. */
const char *numbered(hsize_t number);
hid_t create_dataset(hid_t parent, const char *name, const struct layout *layout);
hid_t *create_datasets(hid_t parent, hsize_t count, const struct layout *layout);
void close_datasets(const hid_t *datasets, hsize_t count);
hid_t select_box(hid_t dataset, const hsize_t *start, const hsize_t *count);
/* Writes packed elements to a selection, and closes the selection. */
void write_selection(hid_t dataset, hid_t type, hid_t selection, const void *data);
void write_box(hid_t dataset, const hsize_t *start, const hsize_t *count, const double *data);
void read_box(hid_t dataset, const hsize_t *start, const hsize_t *count, double *data);
/* Grows the first axis and writes the new rows. Returns the former length. */
hsize_t append_rows(hid_t dataset, hid_t type, hsize_t rows, const void *data);
hsize_t append_by_name(hid_t parent, const char *name, hid_t type, hsize_t rows, const void *data);
