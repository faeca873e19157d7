/* Calls that native rejects, and I/O that fails on one rank. */
#include "scenarios.h"

#include "spy.h"

#include <string.h>

static void expect_rejected(struct sheet *sheet, struct plan plan, hid_t transfer)
{
    errors_expected(true);
    for (int attempt = 0; attempt < 3; attempt++)
        EXPECT(sheets_try_write(1, &sheet, &plan, transfer, false) < 0, "the write was accepted");
    errors_expected(false);
}

static void write_outside_the_extent_is_rejected(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    expect_rejected(sheet, plan_blocks(patch_rows(ROWS - 1, 2), file->size, 0), file->collective);
    sheet_write_blocks(sheet, patch_rows(4, 2), 1);
    file_finish(file);
}

/* Native rejects this before it communicates, so the rank can try again. */
static void bad_collective_write_on_one_rank_is_rejected_alone(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    if (file->rank == 0) {
        errors_expected(true);
        EXPECT(H5Dwrite(sheet->id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, file->collective, NULL) < 0,
               "a write without a buffer was accepted");
        errors_expected(false);
    }
    sheet_write_blocks(sheet, patch_rows(4, 2), 1);
    file_finish(file);
}

static void write_to_a_read_only_file_is_rejected(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_close(sheet);
    MUST(H5Fclose(file->id));
    file->id = MUST(H5Fopen(file->path, H5F_ACC_RDONLY, file->access));
    sheet_open(sheet, file->id);
    expect_rejected(sheet, plan_blocks(patch_rows(0, 1), file->size, 0), file->collective);
    file_finish(file);
}

static void independent_compressed_write_is_rejected(const struct shape *shape)
{
    for (int relaxed = 0; relaxed < 2 && world_size > 1; relaxed++) {
        struct file *file = file_start(relaxed ? "mpi=relaxed" : DEFAULTS);
        struct sheet *sheet = sheet_primed(file, shape);
        expect_rejected(sheet, plan_blocks(patch_rows(2, 4), file->size, 1), H5P_DEFAULT);
        file_finish(file);
    }
}

static void converted_compressed_write_is_rejected(const struct shape *shape)
{
    for (enum element element = CONVERTED; element <= FIELDS && world_size > 1; element++) {
        struct file *file = file_start(DEFAULTS);
        struct shape converted = {shape->name, COMPRESSED, element, shape->flat};
        struct sheet *sheet = sheet_create(file, &converted, ROWS);
        expect_rejected(sheet, plan_blocks(patch_rows(2, 4), file->size, 0), file->collective);
        file_finish(file);
    }
}

static void variable_length_write_is_rejected(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    sheet_primed(file, shape);
    hid_t type = MUST(H5Tcopy(H5T_C_S1)), space = MUST(H5Screate_simple(1, &(hsize_t){1}, NULL));
    MUST(H5Tset_size(type, H5T_VARIABLE));
    hid_t strings =
        MUST(H5Dcreate2(file->id, "strings", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    errors_expected(true);
    EXPECT(H5Dwrite(strings, type, H5S_ALL, H5S_ALL, file->collective, (const char *[]){"a"}) < 0,
           "the write was accepted");
    errors_expected(false);
    MUST(H5Dclose(strings));
    MUST(H5Sclose(space));
    MUST(H5Tclose(type));
    file_finish(file);
}

static void lone_dataset_flush_fails_and_loses_nothing(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    errors_expected(true);
    if (file->rank == 0)
        EXPECT(H5Oflush(sheet->id) < 0, "H5Oflush worked on an MPI file");
    errors_expected(false);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static herr_t find_text(unsigned depth, const H5E_error2_t *error, void *wanted)
{
    const char **text = wanted;
    (void)depth;
    if (*text && error->desc && strstr(error->desc, *text))
        *text = NULL;
    return 0;
}

static void expect_failure_naming_the_file(const struct file *file, herr_t status)
{
    const char *missing = file->path;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_text, &missing);
    EXPECT(status < 0, "this rank was not told of the failed write");
    EXPECT(status >= 0 || !missing, "the error does not name the file");
}

/* The data's fate is unknown after a failure, but the file must still close on every rank. */
static void finish_after_failure(struct file *file)
{
    EXPECT(!spy.fail_next_write, "the fault was never injected");
    spy.fail_next_write = false;
    file_close_sheets(file);
    while (file->sheet_count > 0)
        sheet_forget(file->sheets[0]);
    if (H5Iis_valid(file->id) > 0)
        H5Fclose(file->id);
    errors_expected(false);
    file_finish(file);
}

static struct sheet *primed_to_fail(const char *options, const struct shape *shape, int victim)
{
    struct sheet *sheet = sheet_primed(file_start(options), shape);
    spy.fail_next_write = world_rank == victim;
    errors_expected(true);
    return sheet;
}

static void failed_write_reaches_all_ranks_at_flush(const struct shape *shape)
{
    if (native_only)
        return;
    struct file *file = primed_to_fail(DEFAULTS, shape, world_size - 1)->file;
    expect_failure_naming_the_file(file, H5Fflush(file->id, H5F_SCOPE_LOCAL));
    finish_after_failure(file);
}

static void failed_write_reaches_all_ranks_at_close(const struct shape *shape)
{
    if (native_only)
        return;
    struct file *file = primed_to_fail(DEFAULTS, shape, 0)->file;
    file_close_sheets(file);
    expect_failure_naming_the_file(file, H5Fclose(file->id));
    finish_after_failure(file);
}

static void failed_budget_drain_reaches_all_ranks(const struct shape *shape)
{
    if (native_only)
        return;
    struct sheet *sheet = primed_to_fail("budget=64KiB", shape, world_size / 2);
    struct file *file = sheet->file;
    bool told = false;
    for (int step = 0; step < 30 * file->size; step++) {
        struct plan plan = plan_blocks(patch_rows(step % 32, 8), file->size, 0);
        told |= sheets_try_write(1, &sheet, &plan, file->collective, true) < 0;
    }
    told |= H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0;
    EXPECT(told, "this rank was not told of the failed write");
    finish_after_failure(file);
}

static void failed_relaxed_write_reaches_all_ranks(const struct shape *shape)
{
    if (native_only)
        return;
    struct file *file = file_start("mpi=relaxed");
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    for (int row = 0; row < 8; row++)
        sheet_write_alone(sheet, patch_rows(row, 1), file->size - 1);
    spy.fail_next_write = file->rank == file->size - 1;
    errors_expected(true);
    expect_failure_naming_the_file(file, H5Fflush(file->id, H5F_SCOPE_LOCAL));
    finish_after_failure(file);
}

const struct scenario error_scenarios[] = {
    SCENARIO(write_outside_the_extent_is_rejected, EVERY_SHAPE),
    SCENARIO(bad_collective_write_on_one_rank_is_rejected_alone, ONCE),
    SCENARIO(write_to_a_read_only_file_is_rejected, ONCE),
    SCENARIO(independent_compressed_write_is_rejected, LAYOUT(COMPRESSED)),
    SCENARIO(converted_compressed_write_is_rejected, LAYOUT(COMPRESSED)),
    SCENARIO(variable_length_write_is_rejected, ONCE),
    SCENARIO(lone_dataset_flush_fails_and_loses_nothing, ONCE),
    SCENARIO(failed_write_reaches_all_ranks_at_flush, EVERY_SHAPE),
    SCENARIO(failed_write_reaches_all_ranks_at_close, EVERY_SHAPE),
    SCENARIO(failed_budget_drain_reaches_all_ranks, UNFILTERED),
    SCENARIO(failed_relaxed_write_reaches_all_ranks, UNFILTERED),
    {0},
};
