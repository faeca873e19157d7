/* What reaches MPI-IO, given the caller's transfer settings. */
#include "scenarios.h"

#include "spy.h"

#include <inttypes.h>

/* Small writes to several datasets, each opened and closed around its write, and then a flush.
 * Returns the number of collective MPI-IO writes. */
static uint64_t collective_writes_of(const char *options, const struct shape *shape,
                                     void (*configure)(hid_t transfer))
{
    enum {
        SHEETS = 6
    };
    struct file *file = file_start(options);
    configure(file->collective);
    for (int i = 0; i < SHEETS; i++)
        sheet_primed(file, shape);
    file_close_sheets(file);
    uint64_t before = spy.collective_writes;
    for (int step = 0; step < 8 * SHEETS; step++) {
        struct sheet *sheet = file->sheets[step % SHEETS];
        sheet_open(sheet, file->id);
        sheet_write_blocks(sheet, patch_rows(PRIMED_ROWS + 4 * (step / SHEETS), 4), 0);
        sheet_close(sheet);
    }
    file_flush(file);
    uint64_t writes = spy.collective_writes - before;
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

static void expect_collective_writes(const struct shape *shape, void (*configure)(hid_t),
                                     uint64_t least, uint64_t most)
{
    uint64_t writes = collective_writes_of(DEFAULTS, shape, configure);
    if (native_only && most > 0)
        most = UINT64_MAX;
    if (world_size == 1) /* such a file follows the serial rules */
        return;
    EXPECT(least <= writes && writes <= most,
           "%" PRIu64 " collective writes, not %" PRIu64 " to %" PRIu64, writes, least, most);
}

static void many_collective_writes_become_few(const struct shape *shape)
{
    uint64_t natively = collective_writes_of(NATIVE, shape, keep_defaults);
    EXPECT(natively >= 48, "native made only %" PRIu64 " collective writes", natively);
    expect_collective_writes(shape, keep_defaults, 1, 4);
}

static void individual_io_is_honoured(const struct shape *shape)
{
    expect_collective_writes(shape, use_individual_io, 0, 0);
}

static void chunk_options_are_honoured(const struct shape *unused)
{
    const struct shape chunked = {"chunked", CHUNKED, PLAIN, true};
    (void)unused;
    expect_collective_writes(&chunked, link_chunks, 1, 4);
    expect_collective_writes(&chunked, write_chunk_by_chunk, 6 * ROWS / CHUNK_ROWS, 47);
    expect_collective_writes(&chunked, write_chunks_independently, 0, 0);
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
    uint64_t before = spy.collective_writes;
    use_individual_io(file->collective);
    sheet_write_blocks(sheet, patch_rows(8, 8), 1);
    file_barrier(file);
    MUST(H5Pset_dxpl_mpio(file->collective, H5FD_MPIO_INDEPENDENT));
    sheet_write(sheet, plan_only(patch_rows(10, 4), 0), file->collective);
    sheet_check_in_turn(sheet);
    file_flush(file);
    EXPECT(native_only || file->size == 1 || spy.collective_writes > before,
           "the first writes lost their collective setting");
    file_finish(file);
}

/* Natively a converted write over 1 MiB becomes independent, and merging must not cause that. */
static void merged_conversion_stays_collective(const struct shape *unused)
{
    const struct shape converted = {"converted", CONTIGUOUS, CONVERTED, false};
    (void)unused;
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, &converted, 2000 * (hsize_t)file->size);
    file_flush(file);
    struct spy before = spy;
    for (hsize_t row = 0; row < sheet->rows; row += 100)
        sheet_write_blocks(sheet, patch_rows(row, 100), 0);
    file_flush(file);
    uint64_t independent = spy.independent_writes - before.independent_writes;
    if (file->size > 1) {
        EXPECT(spy.collective_writes > before.collective_writes, "nothing was collective");
        EXPECT(independent == 0, "%" PRIu64 " independent writes", independent);
    }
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

/* MPI-IO may serve a write with holes by reading and rewriting its whole span, which wipes another
 * rank's simultaneous write to a hole. These writes have no holes until they are merged. */
static void write_into_anothers_hole(const char *options, H5FD_mpio_xfer_t mode,
                                     void (*configure)(hid_t transfer))
{
    struct file *file = file_prepare(MPI_COMM_WORLD, options);
    MUST(H5Pset_fapl_mpio(file->access, MPI_COMM_WORLD, MPI_INFO_NULL));
    MUST(H5Pset_dxpl_mpio(file->collective, mode));
    configure(file->collective);
    struct sheet *sheet = sheet_create(file_create(file), &shapes[0], ROWS);
    int last = file->size - 1;
    for (hsize_t step = 0; step < 8; step++)
        sheet_write(sheet, plan_only(patch_rows(step < 4 ? step : 30 + step, 1), 0),
                    file->collective);
    for (hsize_t step = 0; step < 4; step++)
        sheet_write(sheet, plan_only(patch_rows(20 + step, 1), last), file->collective);
    file_barrier(file);
    spy.write_delay_ms = file->rank == 0 ? 20 : 5;
    file_flush(file);
    spy.write_delay_ms = 0;
    file_finish(file);
}

static void sieving_spares_a_collective_write(const struct shape *unused)
{
    (void)unused;
    write_into_anothers_hole(DEFAULTS, H5FD_MPIO_COLLECTIVE, keep_defaults);
}

static void sieving_spares_individual_io(const struct shape *unused)
{
    (void)unused;
    write_into_anothers_hole(DEFAULTS, H5FD_MPIO_COLLECTIVE, use_individual_io);
}

static void sieving_spares_a_relaxed_write(const struct shape *unused)
{
    (void)unused;
    write_into_anothers_hole("mpi=relaxed", H5FD_MPIO_INDEPENDENT, keep_defaults);
}

const struct scenario transfer_scenarios[] = {
    SCENARIO(many_collective_writes_become_few, EVERY_SHAPE),
    SCENARIO(individual_io_is_honoured, UNFILTERED),
    SCENARIO(chunk_options_are_honoured, ONCE),
    SCENARIO(independent_writes_go_out_at_once_and_alone, UNFILTERED),
    SCENARIO(settings_change_between_writes, UNFILTERED),
    SCENARIO(merged_conversion_stays_collective, ONCE),
    SCENARIO(transform_on_one_rank_only, ONCE),
    SCENARIO(sieving_spares_a_collective_write, ONCE),
    SCENARIO(sieving_spares_individual_io, ONCE),
    SCENARIO(sieving_spares_a_relaxed_write, ONCE),
    {0},
};
