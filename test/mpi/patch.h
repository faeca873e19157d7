/* Parts of a table of COLUMNS columns, and the ways in which ranks divide them. */
#pragma once

#include "harness.h"

enum {
    COLUMNS = 96,
    MAX_RANKS = 16
};

struct range {
    hsize_t start, count, step;
};

struct patch {
    struct range rows, columns;
    bool as_points; /* listed backwards */
};

/* What each rank writes in one call. The parts do not overlap, and may be empty. */
struct plan {
    struct patch part[MAX_RANKS];
};

struct patch patch_box(hsize_t row, hsize_t rows, hsize_t column, hsize_t columns);
struct patch patch_rows(hsize_t row, hsize_t rows);
size_t patch_size(struct patch patch);
/* The table's row-major index of the patch's element `i`, in the order of transfer. */
size_t patch_cell(struct patch patch, size_t i);
/* Selects the patch in a 2-D space, or in a 1-D one that holds the rows end to end. */
void patch_select(struct patch patch, hid_t space);

/* `shift` rotates the parts among the ranks. */
struct plan plan_blocks(struct patch patch, int ranks, int shift);
struct plan plan_interleaved(struct patch patch, int ranks, int shift);
struct plan plan_only(struct patch patch, int rank);
