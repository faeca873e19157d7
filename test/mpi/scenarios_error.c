/* Calls that native rejects, and I/O that fails on one rank. */
#include "error_stack.h"
#include "scenarios.h"

#include "../connectors/flaky.h"
#include "spy.h"

#include <stdlib.h>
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

static herr_t flush(struct sheet *sheet)
{
    return H5Fflush(sheet->file->id, H5F_SCOPE_LOCAL);
}

static herr_t close_file(struct sheet *sheet)
{
    sheet_close(sheet);
    return H5Fclose(sheet->file->id);
}

static herr_t overflow_and_flush(struct sheet *sheet)
{
    struct file *file = sheet->file;
    for (int step = 0; step < 60 * file->size; step++) {
        struct plan plan = plan_blocks(patch_rows(step % ROWS, 1), file->size, 0);
        sheets_try_write(1, &sheet, &plan, file->collective, true);
    }
    return flush(sheet);
}

/* A few ranks gather these. */
static void write_interleaved(struct sheet *sheet)
{
    sheet_prime(sheet);
}

/* Each rank has chunks of its own. */
static void write_apart_with(struct sheet *sheet, hid_t transfer)
{
    for (hsize_t row = 0; row < 6; row++) {
        struct plan plan = {0};
        for (int rank = 0; rank < sheet->file->size; rank++)
            plan.part[rank] = patch_rows(rank * CHUNK_ROWS + row, 1);
        sheet_write(sheet, plan, transfer);
    }
}

static void write_apart(struct sheet *sheet)
{
    write_apart_with(sheet, sheet->file->collective);
}

static void write_apart_independently(struct sheet *sheet)
{
    write_apart_with(sheet, H5P_DEFAULT);
}

/* Each rank in turn finds its disk full for one write. Afterwards the file must still close. */
static void expect_all_ranks_told(const struct shape *shape, const char *options,
                                  void (*write)(struct sheet *), herr_t (*finish)(struct sheet *))
{
    /* Such a write is HDF5's own, which leaves the other ranks waiting. Under mpi=relaxed an error
     * handler hides the error from it, but Open MPI does not allow that. */
    bool hides_errors = relaxed_by_default;
#ifdef OPEN_MPI
    hides_errors = false;
#endif
    if (shape->layout == COMPRESSED && world_size > 1 && !hides_errors)
        return;
    int refusals = 0;
    for (int victim = 0; victim < world_size && !native_only; victim++) {
        struct file *file = file_start(options);
        struct sheet *sheet = sheet_create(file, shape, (hsize_t)ROWS * world_size);
        file_flush(file);
        write(sheet);
        spy.write_refused = 0;
        spy.fail_next_write = world_rank == victim;
        errors_expected(true);
        bool told = finish(sheet) < 0;
        EXPECT(!told || error_mentions(file->path), "the error does not name the file");
        spy.fail_next_write = false;
        int refused = spy.write_refused;
        MPI_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        EXPECT(told == refused, "rank %d's write %s, and this rank was told %s", victim,
               refused ? "failed" : "worked", told ? "of a failure" : "nothing");
        refusals += refused;

        if (refused && H5Iis_valid(sheet->id) > 0) {
            int *values = allocate(sheet->rows * COLUMNS, sheet_element_bytes(sheet));
            hid_t type = MUST(H5Dget_type(sheet->id));
            EXPECT(H5Dread(sheet->id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0,
                   "a dataset that has lost data can be read");
            MUST(H5Tclose(type));
            free(values);
        }
        sheet_close(sheet);
        if (refused)
            sheet_forget(sheet);
        if (H5Iis_valid(file->id) > 0)
            H5Fclose(file->id);
        errors_expected(false);
        file_finish(file);
    }
    EXPECT(native_only || refusals > 0, "no write failed");
}

static void failed_gathered_write_reaches_all_ranks(const struct shape *shape)
{
    expect_all_ranks_told(shape, DEFAULTS, write_interleaved, flush);
}

static void failed_write_reaches_all_ranks_at_flush(const struct shape *shape)
{
    expect_all_ranks_told(shape, DEFAULTS, write_apart, flush);
}

static void failed_write_reaches_all_ranks_at_close(const struct shape *shape)
{
    expect_all_ranks_told(shape, DEFAULTS, write_apart, close_file);
}

static void failed_budget_drain_reaches_all_ranks(const struct shape *shape)
{
    expect_all_ranks_told(shape, "budget=64KiB", write_apart, overflow_and_flush);
}

static void failed_relaxed_write_reaches_all_ranks(const struct shape *shape)
{
    expect_all_ranks_told(shape, "mpi=relaxed", write_apart_independently, flush);
}

static void failed_dataset_close_reaches_all_ranks(const struct shape *shape)
{
    static const char *const options[] = {"mpi=off;" OVER_FLAKY(""), OVER_FLAKY("")};
    for (size_t i = 0; i < COUNT_OF(options) && !native_only; i++) {
        struct file *file = file_start(options[i]);
        struct sheet *sheet = sheet_create(file, shape, ROWS);
        if (file->rank == file->size - 1)
            flaky.trigger.fail_at = flaky.trigger.calls + 1;
        sheet_close(sheet);
        flaky.trigger.fail_at = 0;
        errors_expected(true);
        EXPECT(H5Fclose(file->id) < 0 && error_mentions(file->path), "this rank was not told");
        errors_expected(false);
        file_finish(file);
    }
}

/* The first rank's read fails at each step of taking and leaving a lock. The last rank's read may
 * fail too, but must end, and nothing is lost. */
static void failed_exchange_leaves_no_rank_waiting(const struct shape *shape)
{
    for (int step = 0; step < 8 && !native_only && world_size > 1; step++) {
        struct file *file = file_start(DEFAULTS);
        struct sheet *sheet = sheet_primed(file, shape);
        int *values = allocate((size_t)ROWS * COLUMNS, sizeof *values);
        errors_expected(true);
        for (int turn = 0; turn < 2; turn++) {
            spy.exchanges_before_failure = turn ? 0 : 1 + step / 2;
            spy.failure_takes_effect = step % 2;
            if (file->rank == turn * (file->size - 1) &&
                H5Dread(sheet->id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0)
                EXPECT(turn && !memcmp(values, sheet->model, sizeof(int) * ROWS * COLUMNS),
                       "a read worked that should have failed, or it was wrong");
            spy.exchanges_before_failure = 0;
            file_barrier(file);
        }
        errors_expected(false);
        free(values);
        sheet_write_blocks(sheet, patch_rows(2, 2), 1);
        sheet_check_in_turn(sheet);
        file_finish(file);
    }
}

const struct scenario error_scenarios[] = {
    SCENARIO(write_outside_the_extent_is_rejected, EVERY_SHAPE),
    SCENARIO(bad_collective_write_on_one_rank_is_rejected_alone, ONCE),
    SCENARIO(write_to_a_read_only_file_is_rejected, ONCE),
    SCENARIO(independent_compressed_write_is_rejected, LAYOUT(COMPRESSED)),
    SCENARIO(converted_compressed_write_is_rejected, LAYOUT(COMPRESSED)),
    SCENARIO(variable_length_write_is_rejected, ONCE),
    SCENARIO(lone_dataset_flush_fails_and_loses_nothing, ONCE),
    SCENARIO(failed_gathered_write_reaches_all_ranks, EVERY_SHAPE),
    SCENARIO(failed_write_reaches_all_ranks_at_flush, EVERY_SHAPE),
    SCENARIO(failed_write_reaches_all_ranks_at_close, ONCE),
    SCENARIO(failed_budget_drain_reaches_all_ranks, ONCE),
    SCENARIO(failed_relaxed_write_reaches_all_ranks, ONCE),
    SCENARIO(failed_dataset_close_reaches_all_ranks, ONCE),
    SCENARIO(failed_exchange_leaves_no_rank_waiting, ONCE),
    {0},
};
