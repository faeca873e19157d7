/* The smallest budget. The peak is that of the whole process, so this group runs first. */
#include "scenarios.h"

#include <inttypes.h>

#define TINY "budget=64KiB"

static void finish_within_budget(struct file *file)
{
    file_flush(file);
    uint64_t peak = file->coalesced ? counter(file->id, "peak_memory") : 0;
    EXPECT(peak <= 65536, "held %" PRIu64 " bytes", peak);
    file_finish(file);
}

static void one_rank_fills_its_budget(const struct shape *shape)
{
    struct file *file = file_start(TINY);
    struct sheet *sheet = sheet_create(file, shape, 200);
    sheet_prime(sheet);
    for (hsize_t row = PRIMED_ROWS; row < sheet->rows; row++)
        sheet_write(sheet, plan_only(patch_rows(row, 1), file->size - 1), file->collective);
    if (sheet_defers(sheet) && file->size > 1)
        EXPECT(counter(file->id, "drains.budget") > 0, "never drained");
    sheet_check_in_turn(sheet);
    finish_within_budget(file);
}

static void relaxed_rank_fills_its_budget_alone(const struct shape *shape)
{
    struct file *file = file_start(TINY ";mpi=relaxed");
    struct sheet *sheet = sheet_create(file, shape, 600);
    sheet_prime(sheet);
    for (hsize_t row = 20; row < 600; row += 4)
        sheet_write_alone(sheet, patch_rows(row, 4), 0);
    finish_within_budget(file);
}

/* The writer cannot drain alone, so it needs an answer when its notes outgrow the budget. */
static void more_independent_overwrites_than_the_budget_holds(const struct shape *shape)
{
    struct file *file = file_start(TINY);
    struct sheet *sheet = sheet_primed(file, shape);
    for (hsize_t i = 0; i < 3000; i++)
        sheet_write_alone(sheet, patch_box(i % PRIMED_ROWS, 1, i / PRIMED_ROWS * 2 % COLUMNS, 1),
                          0);
    struct patch points = {.rows = {0, ROWS, 1}, .columns = {1, COLUMNS / 3, 3}, .as_points = true};
    sheet_write_alone(sheet, points, 0);
    sheet_check_in_turn(sheet);
    finish_within_budget(file);
}

/* Pressure from a rank's own file must not make it drain the shared one alone. */
static void private_file_fills_the_budget_on_one_rank(const struct shape *shape)
{
    struct file *file = file_start(TINY);
    struct sheet *sheet = sheet_primed(file, shape);
    if (world_rank == 0) {
        struct file *own = file_create(file_prepare(MPI_COMM_SELF, TINY));
        struct sheet *log = sheet_create(own, shape, 600);
        for (hsize_t row = 0; row < 600; row += 2)
            sheet_write_blocks(log, patch_rows(row, 2), 0);
        file_finish(own);
    }
    sheet_write_blocks(sheet, patch_rows(8, 2), 1);
    sheet_check_in_turn(sheet);
    finish_within_budget(file);
}

const struct scenario budget_scenarios[] = {
    SCENARIO(one_rank_fills_its_budget, EVERY_SHAPE),
    SCENARIO(relaxed_rank_fills_its_budget_alone, UNFILTERED),
    SCENARIO(more_independent_overwrites_than_the_budget_holds, LAYOUT(CONTIGUOUS)),
    SCENARIO(private_file_fills_the_budget_on_one_rank, ONCE),
    {0},
};
