/* The connector's options and public functions on shared files. */
#include "scenarios.h"

#include "spy.h"

#include <h5coalesce.h>
#include <unistd.h>

static void expect_forwarding(struct file *file, const struct shape *shape)
{
    file->deferring = file->coalesced && file->size == 1;
    struct sheet *sheet = sheet_primed(file, shape);
    if (file->coalesced && file->size > 1)
        EXPECT(counter(file->id, "forwards.mpi") >= PRIMED_ROWS - 1, "the reason is missing");
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void off_forwards_without_communicating(const struct shape *shape)
{
    struct file *file = file_start("mpi=off");
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    uint64_t calls = spy.connector.calls;
    for (int row = 0; row < 4; row++)
        sheet_write_blocks(sheet, patch_rows(row, 2), row);
    EXPECT(spy.connector.calls == calls, "the connector communicated");
    expect_forwarding(file, shape);
}

static void no_window_means_forwarding(const struct shape *shape)
{
    spy.refuse_windows = true;
    expect_forwarding(file_start(DEFAULTS), shape);
    spy.refuse_windows = false;
}

static void relaxed_defers_independent_writes(const struct shape *shape)
{
    struct file *file = file_start("mpi=relaxed");
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    uint64_t before = spy.independent_writes;
    for (int row = 0; row < 20; row++)
        sheet_write(sheet, plan_blocks(patch_rows(row, 1), file->size, 0), H5P_DEFAULT);
    if (file->coalesced) {
        EXPECT(counter(file->id, "writes_out") <= 2, "independent writes were forwarded");
        EXPECT(spy.independent_writes - before < 10, "independent writes reached MPI-IO");
    }
    struct patch own = plan_blocks(patch_rows(0, 20), file->size, 0).part[file->rank];
    sheet_check_patch(sheet, own, H5P_DEFAULT, "the rank's own writes");
    for (int row = 20; row < 30; row++)
        sheet_write_alone(sheet, patch_rows(row, 1), file->size - 1);
    file_flush(file);
    sheet_check_in_turn(sheet);
    for (int row = 15; row < 25; row++)
        sheet_write_alone(sheet, patch_rows(row, 1), 0);
    file_finish(file);
}

static void relaxed_keeps_the_order_within_a_rank(const struct shape *shape)
{
    struct file *file = file_start("mpi=relaxed");
    struct sheet *sheet = sheet_primed(file, shape);
    for (int step = 0; step < 7; step++)
        sheet_write(sheet, plan_blocks(patch_rows(4 + step, 6), file->size, 0),
                    step % 2 ? file->collective : H5P_DEFAULT);
    file_finish(file);
}

/* Ranks' clocks differ, and a rank whose data is old may be alone in a call. */
static void max_age_drains_only_where_all_ranks_are(const struct shape *shape)
{
    struct file *file = file_start(world_rank == 0 ? "max_age=20ms" : DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    for (int row = 0; row < 6; row++)
        sheet_write_blocks(sheet, patch_rows(row, 1), 0);
    file_barrier(file);
    if (file->rank == 0) {
        sleep_ms(40);
        sheet_drop_cache(sheet);
        sheet_check_patch(sheet, patch_rows(40, 1), H5P_DEFAULT, "beside old data");
    }
    sheet_write_blocks(sheet, patch_rows(6, 1), 0);
    if (file->coalesced && file->size > 1)
        EXPECT(counter(file->id, "drains.max_age") > 0, "old data stayed");
    file_finish(file);
}

static void drain_request_writes_without_a_flush(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    file_flush(file);
    sheet_prime(sheet);
    if (file->coalesced)
        MUST(h5coalesce_drain(file->id));
    file_barrier(file);
    file_verify(file);
    file_finish(file);
}

static void exact_forwards_compressed_writes(const struct shape *shape)
{
    struct file *file = file_start("mpi=exact");
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    file->relaxed = false;
    sheet_prime(sheet);
    if (file->coalesced && file->size > 1)
        EXPECT(counter(file->id, "forwards.compressed") == PRIMED_ROWS - 1,
               "the reason is missing");
    file_finish(file);
}

static void ranks_agree_on_the_safest_mode(const struct shape *shape)
{
    if (world_size == 1)
        return;
    expect_forwarding(file_start(world_rank == 1 ? "mpi=off" : "mpi=relaxed"), shape);

    struct file *file = file_start(world_rank == 1 ? "mpi=exact" : "mpi=relaxed");
    struct sheet *sheet = sheet_primed(file, shape);
    for (int row = 0; row < 8; row++)
        sheet_write_alone(sheet, patch_rows(20 + row, 1), 0);
    sheet_check_in_turn(sheet);
    file_flush(file);
    file_finish(file);
}

static void ranks_that_differ_in_the_connector_below_all_fail(const struct shape *unused)
{
    (void)unused;
    if (world_size == 1 || native_only)
        return;
    struct file *file = file_prepare(MPI_COMM_WORLD, world_rank ? "under_vol=1" : DEFAULTS);
    errors_expected(true);
    EXPECT(H5Fcreate(file->path, H5F_ACC_EXCL, H5P_DEFAULT, file->access) < 0, "it was created");
    errors_expected(false);
    EXPECT(access(file->path, F_OK) != 0, "a file was left");
    MUST(h5coalesce_set_fapl(file->access, DEFAULTS));
    file_finish(file_create(file));
}

static void expect_writes_without_independent_ones(MPI_Comm comm, const struct shape *shape)
{
    struct file *file = file_prepare(comm, DEFAULTS);
    file_require_sync(file);
    struct sheet *sheet = sheet_primed(file_create(file), shape);
    struct plan plan = plan_only(patch_rows(1, 1), 0);
    errors_expected(true);
    EXPECT(sheets_try_write(1, &sheet, &plan, H5P_DEFAULT, false) < 0 || file->rank,
           "an independent write was accepted");
    errors_expected(false);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void hdf5_refuses_independent_writes(const struct shape *shape)
{
    expect_writes_without_independent_ones(MPI_COMM_WORLD, shape);
    expect_writes_without_independent_ones(MPI_COMM_SELF, shape);
}

const struct scenario mode_scenarios[] = {
    SCENARIO(off_forwards_without_communicating, EVERY_SHAPE),
    SCENARIO(no_window_means_forwarding, ONCE),
    SCENARIO(relaxed_defers_independent_writes, UNFILTERED),
    SCENARIO(relaxed_keeps_the_order_within_a_rank, UNFILTERED),
    SCENARIO(max_age_drains_only_where_all_ranks_are, ONCE),
    SCENARIO(drain_request_writes_without_a_flush, UNFILTERED),
    SCENARIO(exact_forwards_compressed_writes, LAYOUT(COMPRESSED)),
    SCENARIO(ranks_agree_on_the_safest_mode, ONCE),
    SCENARIO(ranks_that_differ_in_the_connector_below_all_fail, ONCE),
    SCENARIO(hdf5_refuses_independent_writes, EVERY_SHAPE),
    {0},
};
