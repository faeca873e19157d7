/* What reaches MPI-IO, given the caller's transfer settings. */
#include "scenarios.h"

#include "spy.h"

#include <inttypes.h>

enum {
    SHEETS = 6
};

struct writes {
    uint64_t collective, independent; /* of this rank, and of all ranks */
};

/* Small writes to several datasets, each opened and closed around its write. */
static struct writes writes_of(const char *options, const struct shape *shape,
                               void (*configure)(hid_t transfer))
{
    struct file *file = file_start(options);
    for (int i = 0; i < SHEETS; i++)
        sheet_primed(file, shape);
    configure(file->collective);
    file_close_sheets(file);
    file_flush(file);
    struct spy before = spy;
    for (int step = 0; step < 8 * SHEETS; step++) {
        struct sheet *sheet = file->sheets[step % SHEETS];
        sheet_open(sheet, file->id);
        sheet_write_blocks(sheet, patch_rows(CHUNK_ROWS + 4 * (step / SHEETS), 4), 0);
        sheet_close(sheet);
    }
    file_drain(file);
    struct writes writes = {spy.collective_writes - before.collective_writes,
                            file_sum(file, spy.independent_writes - before.independent_writes)};
    file_finish(file);
    return writes;
}

static void keep_defaults(hid_t transfer)
{
    (void)transfer;
}

static void use_individual_io(hid_t transfer)
{
    MUST(H5Pset_dxpl_mpio_collective_opt(transfer, H5FD_MPIO_INDIVIDUAL_IO));
}

/* HDF5 looks at the chunk options only without selection I/O. */
static void link_chunks(hid_t transfer)
{
    MUST(H5Pset_selection_io(transfer, H5D_SELECTION_IO_MODE_OFF));
    MUST(H5Pset_dxpl_mpio_chunk_opt(transfer, H5FD_MPIO_CHUNK_ONE_IO));
}

static void write_chunk_by_chunk(hid_t transfer)
{
    MUST(H5Pset_selection_io(transfer, H5D_SELECTION_IO_MODE_OFF));
    MUST(H5Pset_dxpl_mpio_chunk_opt(transfer, H5FD_MPIO_CHUNK_MULTI_IO));
    MUST(H5Pset_dxpl_mpio_chunk_opt_ratio(transfer, 0));
}

static void write_chunks_independently(hid_t transfer)
{
    write_chunk_by_chunk(transfer);
    MUST(H5Pset_dxpl_mpio_chunk_opt_ratio(transfer, 100));
}

/* Of two rows of chunks. The last chunk of a row is not full, so each of its rows is a run. */
static uint64_t runs_in_the_file(const struct shape *shape)
{
    if (shape->layout == CONTIGUOUS)
        return 1;
    if (shape->flat)
        return 2;
    return shape->layout == COMPRESSED ? 2 * 3 : 2 * (2 + CHUNK_ROWS);
}

static void many_collective_writes_become_one_for_each_run(const struct shape *shape)
{
    struct writes natively = writes_of(NATIVE, shape, keep_defaults);
    EXPECT(natively.collective >= 48, "native made only %" PRIu64 " collective writes",
           natively.collective);
    if (native_only || world_size == 1 || (shape->layout == COMPRESSED && !relaxed_by_default))
        return;
    struct writes ours = writes_of(DEFAULTS, shape, keep_defaults);
    EXPECT(!ours.collective && ours.independent == SHEETS * runs_in_the_file(shape),
           "%" PRIu64 " collective writes and %" PRIu64 " others", ours.collective,
           ours.independent);
}

static void individual_io_is_honoured(const struct shape *shape)
{
    EXPECT(!writes_of(DEFAULTS, shape, use_individual_io).collective, "a write was collective");
}

static void chunk_options_are_honoured(const struct shape *unused)
{
    const struct shape chunked = {"chunked", CHUNKED, PLAIN, true};
    void (*const options[])(hid_t) = {link_chunks, write_chunk_by_chunk,
                                      write_chunks_independently};
    (void)unused;
    /* A file with one rank follows the serial rules. */
    for (size_t i = 0; i < COUNT_OF(options) && world_size > 1; i++) {
        struct writes natively = writes_of(NATIVE, &chunked, options[i]);
        struct writes ours = writes_of(DEFAULTS, &chunked, options[i]);
        EXPECT(ours.collective == natively.collective && ours.independent == natively.independent,
               "MPI-IO got other calls under setting %zu", i);
    }
}

static void independent_writes_go_out_at_once_and_alone(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    struct spy before = spy;
    for (int row = 0; row < 20; row++)
        sheet_write(sheet, plan_blocks(patch_rows(row, 1), file->size, 0), H5P_DEFAULT);
    if (file->size > 1) {
        EXPECT(spy.independent_writes >= before.independent_writes + 20, "some were held back");
        EXPECT(spy.connector.calls == before.connector.calls, "the connector communicated");
    }
    sheet_check_in_turn(sheet);
    file_flush(file);
    EXPECT(spy.collective_writes == before.collective_writes, "some became collective");
    file_finish(file);
}

/* One property list, changed between writes: the settings at the time of each call count. */
static void settings_change_between_writes(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    use_individual_io(file->collective);
    sheet_write_blocks(sheet, patch_rows(8, 8), 1);
    file_barrier(file);
    MUST(H5Pset_dxpl_mpio(file->collective, H5FD_MPIO_INDEPENDENT));
    sheet_write(sheet, plan_only(patch_rows(10, 4), 0), file->collective);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

/* Natively a converted write over 1 MiB goes run by run on each rank, and merging must not cause
 * that. */
static void merged_conversion_is_joined_across_ranks(const struct shape *unused)
{
    const struct shape converted = {"converted", CONTIGUOUS, CONVERTED, false};
    (void)unused;
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, &converted, 2000 * (hsize_t)file->size);
    file_flush(file);
    uint64_t before = spy.independent_writes;
    for (hsize_t row = 0; row < sheet->rows; row += 100)
        sheet_write_blocks(sheet, patch_rows(row, 100), 0);
    file_drain(file);
    uint64_t writes = file_sum(file, spy.independent_writes - before);
    uint64_t bytes = sheet->rows * COLUMNS * sheet_element_bytes(sheet);
    EXPECT(writes <= 2 + bytes / (256 << 10), "%" PRIu64 " independent writes", writes);
    file_finish(file);
}

static void transform_on_one_rank_only(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    struct plan plan = plan_blocks(patch_rows(6, 9), file->size, 1);
    hid_t transfer = MUST(H5Pcopy(file->collective));
    if (file->rank == 0)
        MUST(H5Pset_data_transform(transfer, "x+1"));
    sheet_write(sheet, plan, transfer);
    for (size_t i = 0; i < patch_size(plan.part[0]); i++)
        sheet->model[patch_cell(plan.part[0], i)]++;
    MUST(H5Pclose(transfer));
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void describe_write(const char *options, const struct shape *shape, unsigned description[5])
{
    struct file *file = file_start(options);
    struct sheet *sheet = sheet_primed(file, shape);
    hid_t transfer = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_INDEPENDENT));
    sheet_check_patch(sheet, patch_rows(0, 0), transfer, "a read that leaves other values");
    MUST(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    sheet_write(sheet, plan_blocks(patch_rows(20, 1), file->size, 0), transfer);
    MUST(H5Pget_mpio_actual_io_mode(transfer, (H5D_mpio_actual_io_mode_t *)description));
    MUST(H5Pget_mpio_actual_chunk_opt_mode(transfer,
                                           (H5D_mpio_actual_chunk_opt_mode_t *)description + 1));
    MUST(H5Pget_mpio_no_collective_cause(transfer, description + 2, description + 3));
    MUST(H5Pget_no_selection_io_cause(transfer, description + 4));
    MUST(H5Pclose(transfer));
    file_finish(file);
}

static void the_list_describes_the_write_as_natively(const struct shape *shape)
{
    unsigned natively[5], ours[5];
    describe_write(NATIVE, shape, natively);
    describe_write(DEFAULTS, shape, ours);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        EXPECT(ours[i] == natively[i], "value %zu is %u, not %u", i, ours[i], natively[i]);
}

const struct scenario transfer_scenarios[] = {
    SCENARIO(many_collective_writes_become_one_for_each_run, EVERY_SHAPE),
    SCENARIO(individual_io_is_honoured, UNFILTERED),
    SCENARIO(chunk_options_are_honoured, ONCE),
    SCENARIO(independent_writes_go_out_at_once_and_alone, UNFILTERED),
    SCENARIO(settings_change_between_writes, UNFILTERED),
    SCENARIO(merged_conversion_is_joined_across_ranks, ONCE),
    SCENARIO(transform_on_one_rank_only, ONCE),
    SCENARIO(the_list_describes_the_write_as_natively, EVERY_SHAPE),
    {0},
};
