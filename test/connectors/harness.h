/* What the stacking, fault and scale tests share: files, and tables of rows. */
#pragma once

#include "arrays.h"
#include "check.h"
#include "child.h"
#include "connector.h"
#include "scratch.h"

/* Each test runs in an empty folder in the build tree, since TMPDIR may be held in memory. */
void scratch_enter_on_disk(void);
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter_on_disk, .fini = scratch_leave)

/* These end the test unless they succeed with the connector that was asked for: see
 * access_list_for. */
hid_t create_file(const char *name, const char *options);
hid_t create_latest_file(const char *name, const char *options);
hid_t open_file(const char *name, unsigned flags, const char *options);

/* A table is a 2-D dataset of ints whose cells follow from their place and a version. */
enum {
    COLUMNS = 64,
    CHUNK_ROWS = 16
};
enum layout {
    CONTIGUOUS,
    BIG_ENDIAN_CONTIGUOUS,
    CHUNKED,
    GROWING,
    GROWING_GZIP,
    LAYOUTS
};
extern const char *const layout_names[LAYOUTS];

/* A growing table starts empty. */
hid_t table_create(hid_t parent, const char *name, enum layout layout, hsize_t rows);
/* Grows the table first if it is too short. */
herr_t table_write(hid_t table, hsize_t first, hsize_t rows, int version);
/* One write for each row. */
void table_fill(hid_t table, hsize_t first, hsize_t rows, int version);
/* Negative if the rows cannot be read. */
htri_t table_holds(hid_t table, hsize_t first, hsize_t rows, int version);
hssize_t table_rows(hid_t table);
/* Whether native HDF5 finds the first `rows` rows in the closed file. */
bool file_holds(const char *file_name, const char *name, hsize_t rows, int version);
