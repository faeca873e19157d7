/* Buffered data when HDF5 or the process ends, forks or runs threads. */
#include "flaky.h"
#include "harness.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAME "a.h5"

enum {
    ROWS = 100
};

static hid_t file, tables[LAYOUTS];

SCRATCH_SUITE(lifecycle);

static void create_tables(hid_t created)
{
    file = created;
    for (enum layout i = 0; i < LAYOUTS; i++)
        tables[i] = MUST(table_create(file, layout_names[i], i, ROWS));
}

static void buffer_rows(int version)
{
    uint64_t before = counter(file, "writes_out");
    for (enum layout i = 0; i < LAYOUTS; i++)
        table_fill(tables[i], 0, ROWS, version);
    REQUIRE(counter(file, "writes_out") - before < ROWS);
}

static void close_tables(void)
{
    for (enum layout i = 0; i < LAYOUTS; i++)
        MUST(H5Dclose(tables[i]));
}

static void close_file(void)
{
    MUST(H5Fclose(file));
}

static void close_everything(void)
{
    close_tables();
    close_file();
}

static void close_nothing(void)
{
}

static void close_library(void)
{
    MUST(H5close());
}

static void close_library_and_vanish(void)
{
    close_library();
    _exit(0);
}

static void expect_rows(const char *name, int version)
{
    for (enum layout i = 0; i < LAYOUTS; i++)
        cr_expect(file_holds(name, layout_names[i], ROWS, version), "%s in %s", layout_names[i],
                  name);
}

struct ending {
    hid_t (*create)(const char *, const char *);
    void (*close)(void);
};

static void write_and_end(const void *argument)
{
    const struct ending *ending = argument;
    create_tables(ending->create(NAME, ""));
    buffer_rows(1);
    ending->close();
}

/* HDF5 2 cannot start the chunk indexes of the latest format while it shuts down. So the writer
 * must not inherit a library that has used them: both formats are written before either is read. */
static void expect_rows_after(void (*close)(void))
{
    cr_assert_eq(in_child(write_and_end, &(struct ending){create_latest_file, close}), 0);
    MUST(rename(NAME, "latest.h5"));
    cr_assert_eq(in_child(write_and_end, &(struct ending){create_file, close}), 0);
    expect_rows("latest.h5", 1);
    expect_rows(NAME, 1);
}

Test(lifecycle, exit_with_nothing_closed)
{
    expect_rows_after(close_nothing);
}

Test(lifecycle, exit_with_only_the_datasets_closed)
{
    expect_rows_after(close_tables);
}

Test(lifecycle, exit_with_only_the_file_closed)
{
    expect_rows_after(close_file);
}

Test(lifecycle, h5close_with_nothing_closed)
{
    expect_rows_after(close_library_and_vanish);
}

static void write_from_atexit(void)
{
    buffer_rows(2);
}

static void write_again_at_exit(const void *unused)
{
    (void)unused;
    MUST(H5open());
    REQUIRE(atexit(write_from_atexit) == 0);
    create_tables(create_latest_file(NAME, ""));
    buffer_rows(1);
}

Test(lifecycle, writes_from_an_earlier_atexit_handler_are_kept)
{
    cr_assert_eq(in_child(write_again_at_exit, NULL), 0);
    expect_rows(NAME, 2);
}

Test(lifecycle, hdf5_is_used_again_after_h5close)
{
    for (int version = 1; version <= 3; version++) {
        create_tables(create_latest_file(NAME, "threads=2"));
        buffer_rows(version);
        MUST(H5close());
        expect_rows(NAME, version);
    }
}

static void pass_nothing_down(const void *argument)
{
    const struct ending *ending = argument;
    long writes = flaky.writes;
    ending->close();
    REQUIRE(flaky.writes == writes);
}

static void *call_hdf5(void *unused)
{
    MUST(table_rows(tables[CONTIGUOUS]));
    return unused;
}

/* What lies in native's own caches a child writes again, with or without the connector. So this
 * counts the writes that reach native. */
static void expect_no_replay(bool threaded)
{
    create_tables(create_file(NAME, OVER_FLAKY("")));
    pthread_t thread;
    if (threaded)
        REQUIRE(!pthread_create(&thread, NULL, call_hdf5, NULL) && !pthread_join(thread, NULL));
    buffer_rows(1);
    cr_expect_eq(in_child(pass_nothing_down, &(struct ending){.close = close_everything}), 0);
    buffer_rows(2);
    cr_expect_eq(in_child(pass_nothing_down, &(struct ending){.close = close_library}), 0);
    close_everything();
    expect_rows(NAME, 2);
}

Test(lifecycle, a_forked_child_replays_nothing)
{
    expect_no_replay(false);
}

Test(lifecycle, a_child_forked_from_a_threaded_program_replays_nothing)
{
    expect_no_replay(true);
}

static void read_inherited_tables(const void *unused)
{
    (void)unused;
    for (enum layout i = 0; i < LAYOUTS; i++)
        REQUIRE(table_holds(tables[i], 0, ROWS, 1) > 0);
    _exit(0);
}

Test(lifecycle, a_forked_child_reads_what_its_parent_wrote)
{
    create_tables(create_file(NAME, ""));
    buffer_rows(1);
    cr_expect_eq(in_child(read_inherited_tables, NULL), 0);
    close_everything();
}

static void carry_on(const void *unused)
{
    (void)unused;
    for (enum layout i = 0; i < LAYOUTS; i++)
        table_fill(tables[i], 0, ROWS / 2, 1);
}

static void daemonize(const void *unused)
{
    create_tables(create_file(NAME, ""));
    for (enum layout i = 0; i < LAYOUTS; i++)
        table_fill(tables[i], ROWS / 2, ROWS / 2, 1);
    _exit(in_child(carry_on, unused));
}

Test(lifecycle, a_forked_child_carries_on_for_a_parent_that_never_closes)
{
    cr_assert_eq(in_child(daemonize, NULL), 0);
    expect_rows(NAME, 1);
}

static void compress_own_file(const void *name)
{
    alarm(30);
    create_tables(create_file(name, "threads=2"));
    buffer_rows(2);
    close_everything();
    _exit(0);
}

Test(lifecycle, fork_beside_compression_workers_hangs_neither_process)
{
    const hsize_t burst = 1024;
    const hsize_t forks = 8;
    hid_t parent = create_file(NAME, "threads=2;budget=4MiB");
    hid_t table = MUST(table_create(parent, "table", GROWING_GZIP, 0));
    for (hsize_t i = 0; i < forks; i++) {
        for (hsize_t row = 0; row < burst * 4; row += burst)
            MUST(table_write(table, i * burst * 4 + row, burst, 1));
        cr_assert_eq(in_child(compress_own_file, "child.h5"), 0);
        expect_rows("child.h5", 2);
    }
    cr_assert_gt(counter(parent, "chunks_compressed"), 0);
    MUST(H5Dclose(table));
    MUST(H5Fclose(parent));
    cr_assert(file_holds(NAME, "table", forks * burst * 4, 1));
}

enum {
    THREADS = 4,
    THREAD_ROWS = 400
};

struct thread {
    pthread_t id;
    int index;
    const char *options;
    char name[16];
};

/* Each thread has a file of its own, and every fourth row of the shared file's tables. */
static void *write_in_thread(void *argument)
{
    struct thread *thread = argument;
    hid_t own = create_file(thread->name, thread->options);
    for (hsize_t row = 0; row < THREAD_ROWS; row++) {
        hid_t table = MUST(row ? H5Dopen2(own, "table", H5P_DEFAULT)
                               : table_create(own, "table", GROWING_GZIP, 0));
        MUST(table_write(table, row, 1, thread->index));
        MUST(H5Dclose(table));
        hid_t shared = tables[row % LAYOUTS];
        hsize_t shared_row = (row / LAYOUTS * THREADS + (hsize_t)thread->index) % ROWS;
        MUST(table_write(shared, shared_row, 1, 2));
        if (row % 97 == 0)
            REQUIRE(table_holds(shared, shared_row, 1, 2) > 0);
    }
    MUST(H5Fclose(own));
    return NULL;
}

Test(lifecycle, threads_write_through_a_thread_safe_hdf5)
{
    hbool_t thread_safe = false;
    MUST(H5is_library_threadsafe(&thread_safe));
    if (!thread_safe)
        cr_skip_test("this HDF5 is not thread-safe");
    static const char *const options[] = {"threads=2", "budget=64KiB"};
    for (int round = 0; round < 2; round++) {
        struct thread threads[THREADS];
        create_tables(create_file(NAME, options[round]));
        for (enum layout i = 0; i < LAYOUTS; i++)
            MUST(table_write(tables[i], 0, ROWS, 1));
        for (int i = 0; i < THREADS; i++) {
            threads[i] = (struct thread){.index = i, .options = options[round]};
            snprintf(threads[i].name, sizeof threads[i].name, "%d.h5", i);
            cr_assert_eq(pthread_create(&threads[i].id, NULL, write_in_thread, &threads[i]), 0);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i].id, NULL);
        close_everything();
        expect_rows(NAME, 2);
        for (int i = 0; i < THREADS; i++)
            cr_expect(file_holds(threads[i].name, "table", THREAD_ROWS, i));
    }
}
