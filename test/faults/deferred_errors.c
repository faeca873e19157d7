/* An I/O error on buffered data is told to the program, late but always. */
#include "flaky.h"
#include "harness.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <h5coalesce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME "r\u00e9sultats 100%s.h5"

enum {
    ROWS = 40
};

static hid_t file, before, victim, after;

SCRATCH_SUITE(deferred_error);

/* Leaves three tables with buffered rows. From then on, writing the middle one fails. */
static void buffer_rows(enum layout layout, const char *options)
{
    MUST(unsetenv("FLAKY_DATASET"));
    file = create_file(NAME, options);
    before = MUST(table_create(file, "before", layout, ROWS));
    victim = MUST(table_create(file, "victim", layout, ROWS));
    after = MUST(table_create(file, "after", layout, ROWS));
    table_fill(before, 0, ROWS, 1);
    table_fill(victim, 0, 8, 1);
    table_fill(after, 0, ROWS, 1);
    MUST(setenv("FLAKY_DATASET", "/victim", 1));
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static void close_tables(void)
{
    cr_assert_geq(H5Dclose(before), 0);
    cr_assert_geq(H5Idec_ref(victim), 0);
    cr_assert_geq(H5Oclose(after), 0);
}

static void assert_names_the_loss(const char *text)
{
    cr_assert(strstr(text, NAME) && strstr(text, "/victim") && strstr(text, FLAKY_MESSAGE),
              "the file, the dataset or the cause is missing from: %s", text);
}

static void assert_told(herr_t status)
{
    char text[8192] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    H5Eprint2(H5E_DEFAULT, stream);
    fclose(stream);
    cr_assert_lt(status, 0);
    assert_names_the_loss(text);
}

static void assert_others_written(void)
{
    cr_assert(file_holds(NAME, "before", ROWS, 1));
    cr_assert(file_holds(NAME, "after", ROWS, 1));
}

static void finish(void)
{
    cr_assert(H5Fclose(file) >= 0 || H5Fclose(file) >= 0);
    cr_assert_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
    assert_others_written();
}

static void for_each_layout(void (*provoke)(void))
{
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        buffer_rows(layout, OVER_FLAKY(""));
        provoke();
        finish();
    }
}

#define DEFERRED_ERROR_TEST(name)                                                                  \
    static void name(void);                                                                        \
    Test(deferred_error, name)                                                                     \
    {                                                                                              \
        for_each_layout(name);                                                                     \
    }                                                                                              \
    static void name(void)

DEFERRED_ERROR_TEST(fails_the_file_flush)
{
    assert_told(H5Fflush(file, H5F_SCOPE_LOCAL));
    close_tables();
}

DEFERRED_ERROR_TEST(fails_the_dataset_flush)
{
    assert_told(H5Dflush(victim));
    close_tables();
}

DEFERRED_ERROR_TEST(fails_the_requested_drain)
{
    assert_told(h5coalesce_drain(file));
    close_tables();
}

DEFERRED_ERROR_TEST(fails_the_file_close_and_no_dataset_close)
{
    close_tables();
    assert_told(H5Fclose(file));
}

DEFERRED_ERROR_TEST(is_not_hidden_by_a_read)
{
    cr_assert_neq(table_holds(victim, 0, 8, 1), 0, "the read returned stale rows");
    close_tables();
    assert_told(H5Fclose(file));
}

/* H5Dget_storage_size has no way to fail but to return 0, so the error has to wait. */
DEFERRED_ERROR_TEST(waits_for_the_next_write)
{
    H5Dget_storage_size(victim);
    assert_told(table_write(victim, 0, 1, 2));
    close_tables();
}

DEFERRED_ERROR_TEST(waits_for_the_next_flush)
{
    H5Dget_storage_size(victim);
    close_tables();
    assert_told(H5Fflush(file, H5F_SCOPE_GLOBAL));
}

Test(deferred_error, spares_other_files)
{
    hid_t other = create_file("other.h5", OVER_FLAKY(""));
    hid_t table = MUST(table_create(other, "table", GROWING, 0));
    table_fill(table, 0, ROWS, 1);
    buffer_rows(CONTIGUOUS, OVER_FLAKY(""));
    H5Dget_storage_size(victim);
    table_fill(table, 0, ROWS, 2);
    MUST(H5Dclose(table));
    MUST(H5Fclose(other));
    cr_assert(file_holds("other.h5", "table", ROWS, 2));
    close_tables();
    assert_told(H5Fclose(file));
    finish();
}

Test(deferred_error, under_budget_pressure_fails_a_later_write)
{
    buffer_rows(GROWING, "budget=128KiB;" OVER_FLAKY(""));
    herr_t status = 0;
    for (hsize_t row = 8; row < 4096 && status >= 0; row++)
        status = table_write(victim, row, 1, 1);
    assert_told(status);
    close_tables();
    finish();
}

static void leave_everything_open(void)
{
}

static void close_the_file_first(void)
{
    if (H5Fclose(file) < 0) {
        H5Eprint2(H5E_DEFAULT, stderr);
        MUST(H5Fclose(file));
    }
    MUST(H5Dclose(before));
    MUST(H5Dclose(victim));
    MUST(H5Dclose(after));
}

static void (*ending)(void);

static void lose_rows(const void *layout)
{
    MUST(dup2((int)MUST(creat("stderr", 0600)), STDERR_FILENO));
    buffer_rows(*(const enum layout *)layout, OVER_FLAKY(""));
    ending();
}

static void assert_told_on_stderr(void (*end)(void))
{
    ending = end;
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        int status = in_child(lose_rows, &layout);
        char text[8192] = "";
        int log = (int)MUST(open("stderr", O_RDONLY));
        MUST(read(log, text, sizeof text - 1));
        close(log);
        cr_assert_eq(status, 0, "%s", text);
        assert_names_the_loss(text);
        assert_others_written();
    }
}

Test(deferred_error, goes_to_stderr_at_exit)
{
    assert_told_on_stderr(leave_everything_open);
}

Test(deferred_error, is_told_when_datasets_outlive_their_file)
{
    assert_told_on_stderr(close_the_file_first);
}
