/* Random patches, and ways of dividing them among the ranks. */
#include "run.h"

#include <inttypes.h>

hsize_t below(struct run *run, hsize_t limit)
{
    run->state = run->state * 6364136223846793005U + 1442695040888963407U;
    return (run->state >> 33) % limit;
}

bool one_in(struct run *run, hsize_t odds)
{
    return below(run, odds) == 0;
}

int any_rank(struct run *run)
{
    return (int)below(run, run->file->size);
}

static struct range any_range(struct run *run, hsize_t extent, hsize_t longest)
{
    struct range range = {.start = below(run, extent)};
    range.step = one_in(run, 4) ? 2 + below(run, 3) : 1;
    hsize_t room = (extent - range.start + range.step - 1) / range.step;
    range.count = 1 + below(run, room < longest ? room : longest);
    return range;
}

/* HDF5 takes quadratic time over points, and over a flat selection with gaps in its rows. */
static bool can_have_gaps(struct patch patch)
{
    return patch.rows.count <= 4 * ROWS;
}

/* Most patches fall in the first rows, so that they overlap. */
struct patch any_patch(struct run *run, const struct sheet *sheet)
{
    struct patch patch = patch_rows(0, 0);
    hsize_t rows = one_in(run, 3) ? sheet->rows : CHUNK_ROWS;
    patch.rows = any_range(run, rows, one_in(run, 6) ? rows : 5);
    if (!one_in(run, 3) && can_have_gaps(patch))
        patch.columns = any_range(run, COLUMNS, COLUMNS);
    patch.as_points = one_in(run, 8) && can_have_gaps(patch);
    TRACE("  rows %" PRIuHSIZE "+%" PRIuHSIZE "*%" PRIuHSIZE ", columns %" PRIuHSIZE "+%" PRIuHSIZE
          "*%" PRIuHSIZE "%s\n",
          patch.rows.start, patch.rows.count, patch.rows.step, patch.columns.start,
          patch.columns.count, patch.columns.step, patch.as_points ? " as points" : "");
    return patch;
}

static struct plan any_division(struct run *run, struct patch patch)
{
    int ranks = run->file->size, rank = any_rank(run);
    /* Where MPI-IO sieves, native itself is safe only with one writer at a time. */
    if (run->hints->sieves || one_in(run, 5))
        return plan_only(patch, rank);
    struct plan plan = one_in(run, 3) && can_have_gaps(patch) ? plan_interleaved(patch, ranks, rank)
                                                              : plan_blocks(patch, ranks, rank);
    if (one_in(run, 5))
        plan.part[any_rank(run)] = (struct patch){0};
    return plan;
}

struct plan any_plan(struct run *run, const struct sheet *sheet)
{
    return any_division(run, any_patch(run, sheet));
}

/* Overwrites make the connector drain, so most writes go to new rows and pile up. */
struct plan plan_of_a_write(struct run *run, int index)
{
    const struct sheet *sheet = run->file->sheets[index];
    if (one_in(run, 5))
        return any_plan(run, sheet);
    hsize_t row = run->next_row[index] % sheet->rows;
    hsize_t rows = one_in(run, 8) ? 1 + below(run, (sheet->rows - row + 3) / 4) : 1;
    struct patch patch = patch_rows(row, rows);
    run->next_row[index] += rows + one_in(run, 8);
    if (one_in(run, 3) && can_have_gaps(patch))
        patch.columns = any_range(run, COLUMNS, COLUMNS);
    TRACE("  next rows, %" PRIuHSIZE "+%" PRIuHSIZE "\n", row, rows);
    return any_division(run, patch);
}
