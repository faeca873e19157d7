#include "patch.h"

#include <stdlib.h>

struct patch patch_box(hsize_t row, hsize_t rows, hsize_t column, hsize_t columns)
{
    return (struct patch){.rows = {row, rows, 1}, .columns = {column, columns, 1}};
}

struct patch patch_rows(hsize_t row, hsize_t rows)
{
    return patch_box(row, rows, 0, COLUMNS);
}

size_t patch_size(struct patch patch)
{
    return patch.rows.count * patch.columns.count;
}

size_t patch_cell(struct patch patch, size_t i)
{
    if (patch.as_points)
        i = patch_size(patch) - 1 - i;
    size_t row = patch.rows.start + i / patch.columns.count * patch.rows.step;
    return row * COLUMNS + patch.columns.start + i % patch.columns.count * patch.columns.step;
}

static void select_points(struct patch patch, hid_t space, bool flat)
{
    hsize_t *points = allocate(2 * patch_size(patch), sizeof *points), *next = points;
    for (size_t i = 0; i < patch_size(patch); i++) {
        size_t cell = patch_cell(patch, i);
        if (!flat)
            *next++ = cell / COLUMNS;
        *next++ = flat ? cell : cell % COLUMNS;
    }
    MUST(H5Sselect_elements(space, H5S_SELECT_SET, patch_size(patch), points));
    free(points);
}

static void select_flat(struct patch patch, hid_t space)
{
    struct range rows = patch.rows, columns = patch.columns;
    hsize_t start = patch_cell(patch, 0), row_step = rows.step * COLUMNS;
    if (columns.step == 1) {
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &row_step, &rows.count,
                                 &columns.count));
        return;
    }
    for (hsize_t row = 0; row < rows.count; row++, start += row_step)
        MUST(H5Sselect_hyperslab(space, row ? H5S_SELECT_OR : H5S_SELECT_SET, &start, &columns.step,
                                 &columns.count, NULL));
}

void patch_select(struct patch patch, hid_t space)
{
    struct range rows = patch.rows, columns = patch.columns;
    bool flat = MUST(H5Sget_simple_extent_ndims(space)) == 1;
    if (patch_size(patch) == 0)
        MUST(H5Sselect_none(space));
    else if (patch.as_points)
        select_points(patch, space, flat);
    else if (flat)
        select_flat(patch, space);
    else
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rows.start, columns.start},
                                 (hsize_t[]){rows.step, columns.step},
                                 (hsize_t[]){rows.count, columns.count}, NULL));
}

struct plan plan_blocks(struct patch patch, int ranks, int shift)
{
    struct plan plan = {0};
    struct range all = patch.columns;
    for (int i = 0; i < ranks; i++) {
        hsize_t from = all.count * i / ranks, to = all.count * (i + 1) / ranks;
        patch.columns = (struct range){all.start + from * all.step, to - from, all.step};
        plan.part[(i + shift) % ranks] = patch;
    }
    return plan;
}

struct plan plan_interleaved(struct patch patch, int ranks, int shift)
{
    struct plan plan = {0};
    struct range all = patch.columns;
    for (int i = 0; i < ranks; i++) {
        hsize_t count = (all.count + ranks - 1 - i) / ranks;
        patch.columns = (struct range){all.start + i * all.step, count, all.step * ranks};
        plan.part[(i + shift) % ranks] = patch;
    }
    return plan;
}

struct plan plan_only(struct patch patch, int rank)
{
    struct plan plan = {0};
    plan.part[rank] = patch;
    return plan;
}
