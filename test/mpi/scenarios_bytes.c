/* The bytes that reach the system. MPI-IO may serve a write with gaps by reading and rewriting its
 * whole span, which undoes another process's write to a gap. */
#include "scenarios.h"

#include "hints.h"
#include "spy.h"

#include <inttypes.h>

/* Natively, filling new chunks is not safe under every hint. So the sheets come first. */
static void apply_hints(struct file *file, const struct hints *hints, bool individual)
{
    file_set_hints(file, hints->list);
    file_reopen(file);
    if (individual)
        MUST(H5Pset_dxpl_mpio_collective_opt(file->collective, H5FD_MPIO_INDIVIDUAL_IO));
}

/* Leaves gaps between ranks, rows, chunks and datasets. Returns the bytes of the elements. */
static uint64_t write_with_gaps(struct sheet *sheet, hid_t transfer)
{
    const struct file *file = sheet->file;
    uint64_t elements = 0;
    for (hsize_t row = 1; row < ROWS; row += 5) {
        struct patch patch = patch_box(row, 2, 3, 80);
        patch.columns = row % 2 ? patch.columns : (struct range){1, 20, 3};
        int rank = (int)(row % (hsize_t)file->size);
        sheet_write(sheet, row % 3 ? plan_blocks(patch, file->size, rank) : plan_only(patch, rank),
                    transfer);
        elements += patch_size(patch);
    }
    return elements * sheet_element_bytes(sheet);
}

static void expect_only_own_bytes(const char *options, const struct shape *shape,
                                  const struct hints *hints, bool individual, bool collective)
{
    struct file *file = file_start(options);
    struct sheet *sheets[] = {sheet_primed(file, shape), sheet_primed(file, shape)};
    apply_hints(file, hints, individual);
    /* The first write to a compressed dataset is native's own. */
    for (int i = 0; i < 2 && shape->layout == COMPRESSED; i++)
        sheet_write(sheets[i], plan_only(patch_box(0, 1, 0, 1), 0), file->collective);
    file_flush(file);
    hid_t transfer = collective ? file->collective : H5P_DEFAULT;
    uint64_t before = spy.system_writes.bytes;
    uint64_t expected = write_with_gaps(sheets[0], transfer) + write_with_gaps(sheets[1], transfer);
    file_drain(file);
    if (shape->layout == COMPRESSED)
        expected = H5Dget_storage_size(sheets[0]->id) + H5Dget_storage_size(sheets[1]->id);
    uint64_t written = file_sum(file, spy.system_writes.bytes - before);
    EXPECT(written == expected, "%s: %" PRIu64 " bytes were written, not %" PRIu64, hints->name,
           written, expected);
    file_finish(file);
}

static void a_drain_writes_only_its_own_bytes(const struct shape *shape)
{
    bool buffered = shape->layout != COMPRESSED || (relaxed_by_default && world_size > 1);
    for (size_t i = 0; i < COUNT_OF(hint_sets) && buffered && !native_only; i++)
        expect_only_own_bytes(DEFAULTS, shape, &hint_sets[i], i % 3 == 1, true);
}

static void relaxed_logs_write_only_their_own_bytes(const struct shape *shape)
{
    if (!native_only)
        expect_only_own_bytes("mpi=relaxed", shape, hint_sets, false, false);
}

/* These writes have no gaps until they are merged. Then the last rank's lie in the first one's. */
static void a_merged_write_spares_another_ranks_data(const struct shape *shape)
{
    for (int setting = 0; setting < 4; setting++) {
        struct file *file = file_start(setting == 3 ? "mpi=relaxed" : DEFAULTS);
        struct sheet *sheet = sheet_create(file, shape, ROWS);
        apply_hints(file, &hint_sets[setting == 2 ? 2 : 0], setting == 1);
        hid_t transfer = setting == 3 ? H5P_DEFAULT : file->collective;
        for (hsize_t step = 0; step < 8; step++)
            sheet_write(sheet, plan_only(patch_rows(step < 4 ? step : 30 + step, 1), 0), transfer);
        for (hsize_t step = 0; step < 4; step++)
            sheet_write(sheet, plan_only(patch_rows(20 + step, 1), file->size - 1), transfer);
        file_barrier(file);
        spy.next_write_delay_us = file->rank == 0 ? 20000 : 5000;
        file_flush(file);
        spy.next_write_delay_us = 0;
        file_finish(file);
    }
}

static const struct shape table = {"table", CONTIGUOUS, PLAIN, false};

static uint64_t system_writes_of_a_large_strided_write(const char *options)
{
    struct file *file = file_start(options);
    struct sheet *sheet = sheet_create(file, &table, ROWS),
                 *large = sheet_create(file, &table, 3000);
    apply_hints(file, hint_sets, false);
    sheet_prime(sheet);
    file_drain(file);
    sheet_write_blocks(sheet, patch_rows(20, 1), 0);
    uint64_t before = spy.system_writes.calls;
    struct patch strided = {.rows = {0, large->rows, 1}, .columns = {0, COLUMNS / 2, 2}};
    sheet_write(large, plan_only(strided, 0), file->collective);
    uint64_t calls = file_sum(file, spy.system_writes.calls - before);
    file_finish(file);
    return calls;
}

static void forwarded_writes_keep_their_sieving(const struct shape *unused)
{
    (void)unused;
    if (world_size == 1) /* such a file follows the serial rules */
        return;
    uint64_t natively = system_writes_of_a_large_strided_write(NATIVE);
    uint64_t ours = system_writes_of_a_large_strided_write(DEFAULTS);
    EXPECT(natively > 0 && ours == natively, "%" PRIu64 " system calls, and natively %" PRIu64,
           ours, natively);
}

/* Run by run, they would take hundreds of times as long as MPI-IO's sieving. What earlier cases
 * have gained allows a few such drains. */
static void writes_whose_gaps_stay_open_are_soon_forwarded(const struct shape *unused)
{
    enum {
        STEPS = 100,
        STEP_ROWS = 100
    };
    (void)unused;
    if (world_size == 1)
        return;
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, &table, (hsize_t)STEPS * STEP_ROWS);
    apply_hints(file, hint_sets, false);
    uint64_t before = 0;
    for (hsize_t step = 0; step < STEPS; step++) {
        struct patch sparse = {.rows = {step * STEP_ROWS, STEP_ROWS, 1},
                               .columns = {0, COLUMNS / 2, 2}};
        before = step == STEPS / 2 ? spy.collective_writes : before;
        sheet_write(sheet, plan_only(sparse, 0), file->collective);
    }
    EXPECT(spy.collective_writes - before >= STEPS / 2 * 9 / 10, "%" PRIu64 " were forwarded",
           spy.collective_writes - before);
    file_finish(file);
}

static void a_lone_read_joins_the_ranks_interleaved_data(const struct shape *unused)
{
    (void)unused;
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, &table, ROWS);
    for (hsize_t row = 0; row < ROWS; row++)
        sheet_write(sheet, plan_interleaved(patch_rows(row, 1), file->size, 0), file->collective);
    file_barrier(file);
    uint64_t before = spy.system_writes.calls;
    if (file->rank == 0)
        sheet_check(sheet, "a lone read");
    uint64_t calls = file_sum(file, spy.system_writes.calls - before);
    EXPECT(calls == file->deferring, "it took %" PRIu64 " system calls", calls);
    file_finish(file);
}

static void writes_of_long_runs_are_forwarded(const struct shape *unused)
{
    enum {
        PART_ROWS = 180 /* just over 64 KiB */
    };
    (void)unused;
    struct file *file = file_start(DEFAULTS);
    hsize_t rows = (hsize_t)PART_ROWS * file->size;
    struct sheet *sheet = sheet_create(file, &table, 4 * rows);
    uint64_t before = spy.collective_writes;
    for (hsize_t step = 0; step < 4; step++) {
        struct plan plan = {0};
        for (int rank = 0; rank < file->size; rank++)
            plan.part[rank] = patch_rows(step * rows + (hsize_t)rank * PART_ROWS, PART_ROWS);
        sheet_write(sheet, plan, file->collective);
    }
    EXPECT(spy.collective_writes - before == 4, "%" PRIu64 " were forwarded",
           spy.collective_writes - before);
    file_finish(file);
}

const struct scenario byte_scenarios[] = {
    SCENARIO(a_lone_read_joins_the_ranks_interleaved_data, ONCE),
    SCENARIO(writes_of_long_runs_are_forwarded, ONCE),
    SCENARIO(a_drain_writes_only_its_own_bytes, EVERY_SHAPE),
    SCENARIO(relaxed_logs_write_only_their_own_bytes, UNFILTERED),
    SCENARIO(a_merged_write_spares_another_ranks_data, ONCE),
    SCENARIO(forwarded_writes_keep_their_sieving, ONCE),
    SCENARIO(writes_whose_gaps_stay_open_are_soon_forwarded, ONCE),
    {0},
};
