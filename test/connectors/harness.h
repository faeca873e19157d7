/* What the stacking, fault and scale tests share: files, child processes and tables of rows. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Criterion's assertions do not work in a forked child. These end whichever process they are in. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define MUST(call) not_negative(call, __FILE__, __LINE__, #call)
_Noreturn void give_up(const char *file, int line, const char *what);
hid_t not_negative(hid_t result, const char *file, int line, const char *what);

/* Fixtures: the test runs in an empty folder of its own. */
void scratch_enter(void);
void scratch_leave(void);
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave)

/* The child ends with exit(0) when `body` returns, and dies with its parent. */
pid_t child_start(void (*body)(const void *), const void *argument);
/* Its exit code, or 128 plus the signal. */
int child_wait(pid_t child);
int in_child(void (*body)(const void *), const void *argument);
/* Zeroed memory that later children share. */
void *shared_memory(size_t size);

/* The connector with these options, or native for NULL. Negative on failure. */
hid_t access_list(const char *options);
/* These end the test unless they succeed with the connector that was asked for. */
hid_t create_file(const char *name, const char *options);
hid_t create_latest_file(const char *name, const char *options);
hid_t open_file(const char *name, unsigned flags, const char *options);
uint64_t counter(hid_t object, const char *name);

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
