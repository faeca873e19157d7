/* The order of writes from different ranks, and ranks whose writes differ. */
#include "scenarios.h"

enum {
    LARGE_ROWS = 3000 /* over 1 MiB of ints */
};

static void later_collective_write_wins(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    for (int shift = 1; shift <= 5; shift++)
        sheet_write_blocks(sheet, patch_box(shift, 6, shift, COLUMNS - 2 * shift), shift);
    sheet_write(sheet, plan_interleaved(patch_rows(4, 3), file->size, 0), file->collective);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void same_elements_from_each_rank_in_turn(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    for (int rank = 0; rank < file->size; rank++) {
        sheet_write(sheet, plan_only(patch_rows(1, 1), rank), file->collective);
        sheet_write(sheet, plan_only(patch_rows(2, 1), file->size - 1 - rank), file->collective);
    }
    file_finish(file);
}

static void independent_write_wins_over_pending(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    for (int writer = 0; writer < file->size; writer++) {
        sheet_write_alone(sheet, patch_box(2 + writer, 4, 3, COLUMNS - 9), writer);
        file_barrier(file);
    }
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void collective_write_wins_over_independent(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    for (int round = 0; round < 4; round++) {
        sheet_write_alone(sheet, patch_rows(6 + round, 10), round % file->size);
        file_barrier(file);
        sheet_write_blocks(sheet, patch_box(8 + round, 5, 10, 70), round);
        file_barrier(file);
    }
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void independent_write_after_others_entered_flush(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    if (file->rank == file->size - 1)
        sleep_ms(2);
    sheet_write_alone(sheet, patch_rows(4, 8), file->size - 1);
    file_flush(file);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void ranks_with_empty_selections(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape), *lopsided = sheet_create(file, shape, ROWS);
    uint64_t before = file->coalesced ? counter(file->id, "writes_out") : 0;
    for (int i = 0; i < 12; i++) {
        sheet_write(sheet, plan_only(patch_rows(PRIMED_ROWS + i, 1), i % file->size),
                    file->collective);
        sheet_write(lopsided, plan_only(patch_rows(i, 1), file->size - 1), file->collective);
    }
    if (sheet_defers(sheet))
        EXPECT(counter(file->id, "writes_out") <= before + 2, "empty ranks stopped deferral");
    sheet_write(sheet, (struct plan){0}, file->collective);
    sheet_check_in_turn(lopsided);
    file_finish(file);
}

/* A serial program allocates only the chunks that it writes. Natively, ranks that all write to the
 * same new chunk allocate it alike. */
static void chunks_that_a_serial_program_left_out(const struct shape *unused)
{
    const struct shape chunked = {"chunked", CHUNKED, PLAIN, true};
    (void)unused;
    for (int written = 0; written < 2; written++) {
        struct file *file = file_prepare(MPI_COMM_WORLD, DEFAULTS);
        char own[40];
        MUST(snprintf(own, sizeof own, "%s.%d", file->path, file->rank));
        file->id =
            MUST(H5Fcreate(file->rank ? own : file->path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
        struct sheet *sheet = sheet_create(file, &chunked, ROWS);
        if (written)
            sheet_write_alone(sheet, patch_rows(ROWS - 1, 1), 0);
        sheet_close(sheet);
        MUST(H5Fclose(file->id));
        file_barrier(file);

        file->id = MUST(H5Fopen(file->path, H5F_ACC_RDWR, file->access));
        sheet_open(sheet, file->id);
        file_barrier(file);
        file->deferring &= !written || file->size == 1;
        sheet_prime(sheet);
        for (hsize_t row = PRIMED_ROWS; row < ROWS; row++)
            sheet_write_blocks(sheet, patch_rows(row, 1), 0);
        file_finish(file);
    }
}

static void one_rank_writes_much(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, LARGE_ROWS);
    sheet_prime(sheet);
    struct plan plan = plan_blocks(patch_rows(2, 1), file->size, 1);
    plan.part[file->size - 1] = patch_rows(6, LARGE_ROWS - 6);
    sheet_write(sheet, plan, file->collective);
    file_barrier(file);
    sheet_write_blocks(sheet, patch_rows(9, 2), 1);
    file_barrier(file);
    sheet_check_patch(sheet, patch_rows(0, ROWS), H5P_DEFAULT, "after the large write");
    file_finish(file);
}

static void ranks_with_different_budgets(const struct shape *shape)
{
    struct file *file = file_start(world_rank == 0 ? "budget=64KiB" : "budget=8MiB");
    struct sheet *sheet = sheet_primed(file, shape);
    for (int i = 0; i < 40; i++)
        sheet_write_blocks(sheet, patch_rows(i % 20, 20), i);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void points_and_scattered_memory(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    struct patch patch = {.rows = {1, 9, 2}, .columns = {3, 30, 3}, .as_points = true};
    sheet->spread_memory = true;
    sheet_write(sheet, plan_interleaved(patch, file->size, 1), file->collective);
    struct plan plan = plan_blocks(patch_rows(5, 3), file->size, 1);
    plan.part[0].as_points = true;
    sheet_write(sheet, plan, file->collective);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void multi_dataset_writes(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheets[3];
    for (int i = 0; i < 3; i++)
        sheets[i] = sheet_primed(file, shape);
    uint64_t before = file->coalesced ? counter(file->id, "writes_out") : 0;
    for (int step = 0; step < 6; step++) {
        struct plan plans[] = {plan_blocks(patch_rows(20 + step, 1), file->size, 0),
                               plan_only(patch_rows(20 + step, 1), step % file->size),
                               plan_interleaved(patch_rows(20 + step, 1), file->size, step)};
        MUST(sheets_try_write(3, sheets, plans, file->collective, true));
    }
    if (sheet_defers(sheets[0]))
        EXPECT(counter(file->id, "writes_out") == before, "H5Dwrite_multi was forwarded");
    sheet_check_in_turn(sheets[1]);
    file_finish(file);
}

/* Natively, one call cannot hold a compressed dataset together with a converted or compact one. */
static void datasets_that_cannot_share_a_call(const struct shape *unused)
{
    (void)unused;
    struct file *file = file_start(DEFAULTS);
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    hid_t space = MUST(H5Screate_simple(1, &(hsize_t){1}, NULL));
    MUST(H5Pset_layout(creation, H5D_COMPACT));
    hid_t compact = MUST(
        H5Dcreate2(file->id, "compact", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    int last = 0, stored = -1;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        sheet_primed(file, &shapes[i]);
        last++;
        MUST(H5Dwrite(compact, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, file->collective, &last));
    }
    for (int i = 0; i < file->sheet_count; i++)
        sheet_write_blocks(file->sheets[i], patch_rows(10, 4), 1);
    file_flush(file);
    MUST(H5Dread(compact, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &stored));
    EXPECT(stored == last, "the compact dataset holds %d", stored);
    MUST(H5Dclose(compact));
    MUST(H5Sclose(space));
    MUST(H5Pclose(creation));
    file_finish(file);
}

/* HDF5 takes over 8 KiB for each chunk of a call, however little is written to it. Only compressed
 * data goes down in one call. */
static void a_new_chunk_for_each_write_counts_against_the_budget(const struct shape *unused)
{
    enum {
        CHUNKS = 400,
        MOST_IN_A_CALL = (1 << 20) / (8 << 10)
    };
    const struct shape compressed = {"compressed", COMPRESSED, PLAIN, false};
    (void)unused;
    struct file *file = file_start("budget=1MiB;mpi=relaxed");
    struct sheet *sheet = sheet_create(file, &compressed, (hsize_t)CHUNKS * CHUNK_ROWS);
    for (hsize_t row = 0; row < sheet->rows; row += CHUNK_ROWS)
        sheet_write_blocks(sheet, patch_box(row, 1, 0, file->size), 0);
    if (file->coalesced && file->size > 1)
        EXPECT(counter(file->id, "drains.budget") >= CHUNKS / MOST_IN_A_CALL,
               "one call would take too many chunks");
    file_finish(file);
}

const struct scenario write_scenarios[] = {
    SCENARIO(later_collective_write_wins, EVERY_SHAPE),
    SCENARIO(same_elements_from_each_rank_in_turn, EVERY_SHAPE),
    SCENARIO(independent_write_wins_over_pending, UNFILTERED),
    SCENARIO(collective_write_wins_over_independent, UNFILTERED),
    SCENARIO(independent_write_after_others_entered_flush, UNFILTERED),
    SCENARIO(ranks_with_empty_selections, EVERY_SHAPE),
    SCENARIO(chunks_that_a_serial_program_left_out, ONCE),
    SCENARIO(one_rank_writes_much, EVERY_SHAPE),
    SCENARIO(ranks_with_different_budgets, ONCE),
    SCENARIO(points_and_scattered_memory, EVERY_SHAPE),
    SCENARIO(multi_dataset_writes, EVERY_SHAPE),
    SCENARIO(datasets_that_cannot_share_a_call, ONCE),
    SCENARIO(a_new_chunk_for_each_write_counts_against_the_budget, ONCE),
    {0},
};
