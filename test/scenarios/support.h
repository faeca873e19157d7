/* What the scenarios share. Each test runs in its own process and its own empty folder.
 *
 * With SCENARIOS_NATIVE set, the tests run without the connector and skip the checks of its
 * counters, which proves that what they expect is what native HDF5 does. */
#pragma once

#include "arrays.h"
#include "check.h"
#include "connector.h"
#include "scratch.h"

#include <criterion/criterion.h>
#include <h5coalesce.h>
#include <hdf5.h>

enum {
    LENGTH = 1024, /* elements in the usual dataset */
    CHUNK = 256,
    PIECE = 16, /* elements in a small write */
    PIECES = LENGTH / PIECE
};

#define DEFAULTS H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT

extern bool native;
/* For a test that has no meaning without the connector. */
void needs_connector(void);
#define COUNTER(object, name, relation, bound)                                                     \
    cr_assert(native || counter(object, name) relation(uint64_t)(bound), "%s is %llu", name,       \
              native ? 0 : (unsigned long long)counter(object, name))

/* Fixtures. Each adds to the one before it. */
extern hid_t file, dataset;
void in_empty_folder(void);
void with_file(void);    /* `file` is a.h5 */
void with_pending(void); /* `dataset` is /d, chunked, and fill_in_pieces(dataset, 1) is pending */
#define SUITE(name, fixture)                                                                       \
    TestSuite(name, .init = (fixture), .fini = scratch_leave, .timeout = 120)

hid_t access_list(const char *options);
hid_t latest_format(void);
hid_t create_file(const char *name, hid_t fapl); /* also checks which connector serves it */
hid_t create_hooked_file(const char *name, const char *options); /* see hooked_driver.h */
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
