/* What the scenarios share. Each test runs in its own process and its own empty folder.
 *
 * With SCENARIOS_NATIVE set, the tests run without the connector and skip the checks of its
 * counters, which proves that what they expect is what native HDF5 does. */
#pragma once

#include <criterion/criterion.h>
#include <h5coalesce.h>
#include <hdf5.h>

enum {
    LENGTH = 1024, /* elements in the usual dataset */
    CHUNK = 256,
    PIECE = 16, /* elements in a small write */
    PIECES = LENGTH / PIECE
};

#define DIMS(...) ((const hsize_t[]){__VA_ARGS__})
#define DEFAULTS H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT

/* OK passes on a call's result, and fails the test with the error stack if that is negative. */
int64_t checked(int64_t result, const char *call, const char *source, int line);
#define OK(call) checked((call), #call, __FILE__, __LINE__)
#define FAILS(call) cr_assert((call) < 0, "%s succeeded", #call)
#define EQUAL(found, expected) equal((found), (expected), #found, __FILE__, __LINE__)
void equal(int64_t found, int64_t expected, const char *what, const char *source, int line);

extern bool native;
/* For a test that has no meaning without the connector. */
void needs_connector(void);
uint64_t counter(hid_t object, const char *name);
#define COUNTER(object, name, relation, bound)                                                     \
    cr_assert(native || counter(object, name) relation(uint64_t)(bound), "%s is %llu", name,       \
              (unsigned long long)counter(object, name))

/* Fixtures. Each adds to the one before it. */
extern hid_t file, dataset;
void in_empty_folder(void);
void with_file(void);    /* `file` is a.h5 */
void with_pending(void); /* `dataset` is /d, chunked, and fill_in_pieces(dataset, 1) is pending */
void leave_folder(void);
#define SUITE(name, fixture)                                                                       \
    TestSuite(name, .init = (fixture), .fini = leave_folder, .timeout = 120)

hid_t access_list(const char *options);
hid_t latest_format(void);
hid_t create_file(const char *name, hid_t fapl); /* also checks which connector serves it */
hid_t open_file(const char *name, unsigned flags);
/* Read-only and through another driver, so it shows what is on the disk, whatever is open. */
hid_t open_natively(const char *name);

hid_t chunks_of(int rank, const hsize_t *chunk);
/* Unlimited in every dimension if the list is chunked. */
hid_t create_dataset(hid_t location, const char *name, hid_t type, int rank, const hsize_t *dims,
                     hid_t dcpl);
hid_t create_chunked(hid_t location, const char *name, hsize_t length);
hid_t create_contiguous(hid_t location, const char *name);
hid_t line_of(hsize_t length);
hid_t run_in(hid_t id, hsize_t start, hsize_t count); /* a file space */
hsize_t length_of(hid_t id);

/* The usual values: element i of a 1-D dataset holds base + i. */
int *ramp(int first, size_t count);
herr_t write_box(hid_t id, hid_t type, const hsize_t *start, const hsize_t *count, hid_t dxpl,
                 const void *values);
herr_t write_run(hid_t id, hsize_t start, hsize_t count, int base);
void append(hid_t id, hsize_t count, int base);
/* Writes LENGTH elements, PIECE at a time, and checks that the connector holds most of them. */
void fill_in_pieces(hid_t id, int base);

void *read_all(hid_t id, hid_t type); /* the caller frees it */
void expect_run(hid_t id, hsize_t start, hsize_t count, int base);
void expect_constant(hid_t id, hsize_t start, hsize_t count, int value);
void expect_by_name(hid_t location, const char *name, int base); /* LENGTH elements */
void expect_on_disk(const char *file_name, const char *name, int base);
void close_all(void); /* `dataset` and `file` */

struct raw_chunk {
    unsigned char *bytes; /* the caller frees it */
    size_t size;
    uint32_t mask;
};
struct raw_chunk read_chunk(hid_t id, const hsize_t *offset);
