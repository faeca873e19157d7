/* usage: random [FIRST_SEED COUNT [--trace]]
 * Each seed gives a sequence of calls, which runs natively and then under the connector. Every read
 * and the closed file must match the model both times. */
#include "sheet.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 80,
    MAX_SHEETS = 4,
    LARGE_ROWS = 176 * CHUNK_ROWS /* over 1 MiB of ints */
};

/* What has been done to a sheet since the last barrier. */
enum use {
    READ = 1,
    WRITTEN_ALONE = 2,
    WRITTEN_TOGETHER = 4,
    ANY_USE = READ | WRITTEN_ALONE | WRITTEN_TOGETHER
};

struct run {
    uint64_t state; /* the same on every rank */
    struct file *file;
    bool relaxed;
    hid_t individual; /* a collective transfer list that asks for independent MPI-IO */
    unsigned uses[MAX_SHEETS];
    bool cached[MAX_SHEETS], unflushed[MAX_SHEETS];
    hsize_t next_row[MAX_SHEETS]; /* for appends */
    uint64_t writes_held;         /* collective writes that were deferred */
};

static bool tracing;

#define TRACE(...) (void)(tracing && world_rank == 0 && printf(__VA_ARGS__))

static hsize_t below(struct run *run, hsize_t limit)
{
    run->state = run->state * 6364136223846793005U + 1442695040888963407U;
    return (run->state >> 33) % limit;
}

static bool one_in(struct run *run, hsize_t odds)
{
    return below(run, odds) == 0;
}

static int any_rank(struct run *run)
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

/* Most patches fall in the first rows, so that they overlap. */
static struct patch any_patch(struct run *run, const struct sheet *sheet)
{
    struct patch patch = patch_rows(0, 0);
    hsize_t rows = one_in(run, 3) ? sheet->rows : CHUNK_ROWS;
    patch.rows = any_range(run, rows, one_in(run, 6) ? ROWS : 5);
    if (!one_in(run, 3))
        patch.columns = any_range(run, COLUMNS, COLUMNS);
    patch.as_points = one_in(run, 8);
    TRACE("  rows %" PRIuHSIZE "+%" PRIuHSIZE "*%" PRIuHSIZE ", columns %" PRIuHSIZE "+%" PRIuHSIZE
          "*%" PRIuHSIZE "%s\n",
          patch.rows.start, patch.rows.count, patch.rows.step, patch.columns.start,
          patch.columns.count, patch.columns.step, patch.as_points ? " as points" : "");
    return patch;
}

static struct plan any_division(struct run *run, struct patch patch)
{
    int ranks = run->file->size, rank = any_rank(run);
    if (one_in(run, 5))
        return plan_only(patch, rank);
    struct plan plan =
        one_in(run, 3) ? plan_interleaved(patch, ranks, rank) : plan_blocks(patch, ranks, rank);
    if (one_in(run, 5))
        plan.part[any_rank(run)] = (struct patch){0};
    return plan;
}

static struct plan any_plan(struct run *run, const struct sheet *sheet)
{
    return any_division(run, any_patch(run, sheet));
}

/* Overwrites make the connector drain, so most writes go to new rows and pile up. */
static struct plan plan_of_a_write(struct run *run, int index)
{
    const struct sheet *sheet = run->file->sheets[index];
    if (one_in(run, 5))
        return any_plan(run, sheet);
    struct patch patch = patch_rows(run->next_row[index]++ % sheet->rows, 1);
    if (one_in(run, 3))
        patch.columns = any_range(run, COLUMNS, COLUMNS);
    TRACE("  next row, %" PRIuHSIZE "\n", patch.rows.start);
    return any_division(run, patch);
}

static void barrier(struct run *run)
{
    TRACE("  barrier\n");
    file_barrier(run->file);
    memset(run->uses, 0, sizeof run->uses);
}

static void flush(struct run *run, int unused)
{
    (void)unused;
    TRACE("  flush\n");
    file_flush(run->file);
    memset(run->unflushed, 0, sizeof run->unflushed);
}

/* Orders this use after earlier ones, and only where the order matters. Natively, collective
 * writes order themselves. */
static struct sheet *use_sheet(struct run *run, int index, enum use use)
{
    struct sheet *sheet = run->file->sheets[index];
    unsigned compatible = use == WRITTEN_ALONE ? 0 : use;
    if (run->unflushed[index] || (run->relaxed && use == WRITTEN_ALONE && run->uses[index]))
        flush(run, 0);
    if (run->uses[index] & ~compatible)
        barrier(run);
    if (use != READ && run->cached[index])
        sheet_drop_cache(sheet);
    run->cached[index] = use == READ && sheet->shape.layout == COMPRESSED;
    run->unflushed[index] = use == WRITTEN_ALONE && run->relaxed;
    run->uses[index] |= use;
    sheet->spread_memory = one_in(run, 6);
    return sheet;
}

static void write_collectively(struct run *run, int index)
{
    struct file *file = run->file;
    struct sheet *sheet = use_sheet(run, index, WRITTEN_TOGETHER);
    bool individually = sheet->shape.layout != COMPRESSED && one_in(run, 25);
    uint64_t before = file->coalesced ? file_counter(file, "writes_out") : 0;
    sheet_write(sheet, plan_of_a_write(run, index),
                individually ? run->individual : file->collective);
    run->writes_held += file->coalesced && file_counter(file, "writes_out") == before;
    if (individually)
        run->uses[index] |= WRITTEN_ALONE;
}

static bool can_share_a_call(const struct sheet *one, const struct sheet *other)
{
    return one->shape.element == PLAIN && other->shape.element == PLAIN;
}

static void write_several(struct run *run, int first)
{
    struct sheet *sheets[MAX_SHEETS];
    struct plan plans[MAX_SHEETS];
    size_t count = 0;
    for (int index = first; index < run->file->sheet_count; index++) {
        if (count > 0 && !can_share_a_call(sheets[0], run->file->sheets[index]))
            continue;
        sheets[count] = use_sheet(run, index, WRITTEN_TOGETHER);
        plans[count] = plan_of_a_write(run, index);
        count++;
    }
    MUST(sheets_try_write(count, sheets, plans, run->file->collective, true));
    for (int index = first; index < run->file->sheet_count; index++)
        run->uses[index] |= WRITTEN_TOGETHER; /* a barrier above may have cleared it */
}

static void write_independently(struct run *run, int index)
{
    if (run->file->sheets[index]->shape.layout == COMPRESSED)
        return;
    struct sheet *sheet = use_sheet(run, index, WRITTEN_ALONE);
    sheet_write(sheet, any_plan(run, sheet), H5P_DEFAULT);
}

static void write_much_on_one_rank(struct run *run, int index)
{
    struct sheet *sheet = use_sheet(run, index, WRITTEN_TOGETHER);
    struct plan plan = plan_blocks(patch_rows(0, 1), run->file->size, 0);
    plan.part[any_rank(run)] = patch_rows(1, sheet->rows - 1);
    sheet_write(sheet, plan, run->file->collective);
    run->uses[index] |= WRITTEN_ALONE; /* a large conversion is independent underneath */
}

static void read_independently(struct run *run, int index)
{
    struct sheet *sheet = use_sheet(run, index, READ);
    struct patch patch = one_in(run, 2) ? any_patch(run, sheet) : patch_rows(0, CHUNK_ROWS);
    int reader = any_rank(run);
    if (one_in(run, 4) || run->file->rank == reader)
        sheet_check_patch(sheet, patch, H5P_DEFAULT, "an independent read");
}

static void read_collectively(struct run *run, int index)
{
    if (run->file->sheets[index]->calls == 0)
        return; /* natively, this hangs if nothing is allocated and one rank reads nothing */
    struct sheet *sheet = use_sheet(run, index, READ);
    sheet_check_patch(sheet, any_plan(run, sheet).part[run->file->rank], run->file->collective,
                      "a collective read");
}

/* It shrinks to whole chunks only: native leaves old data in a chunk that it cuts. */
static void resize(struct run *run, int index)
{
    if (run->file->sheets[index]->shape.layout == CONTIGUOUS)
        return;
    struct sheet *sheet = use_sheet(run, index, WRITTEN_ALONE);
    bool shrink = one_in(run, 3);
    if (shrink && run->relaxed)
        flush(run, 0);
    sheet_resize(sheet, shrink ? CHUNK_ROWS * (1 + below(run, sheet->rows / CHUNK_ROWS))
                               : sheet->rows + 1 + below(run, 20));
    if (shrink)
        barrier(run); /* another sheet may take the freed space */
}

static void reopen_dataset(struct run *run, int index)
{
    int rank = any_rank(run);
    if (one_in(run, 2) || run->file->rank == rank)
        sheet_drop_cache(run->file->sheets[index]);
}

static void reopen_file(struct run *run, int unused)
{
    (void)unused;
    file_reopen(run->file);
}

static const struct step {
    const char *name;
    void (*take)(struct run *run, int index);
    hsize_t weight; /* of 100 */
} steps[] = {
    {"collective write", write_collectively, 47},
    {"multi-dataset write", write_several, 6},
    {"independent write", write_independently, 13},
    {"large write", write_much_on_one_rank, 2},
    {"independent read", read_independently, 15},
    {"collective read", read_collectively, 3},
    {"resize", resize, 5},
    {"reopen dataset", reopen_dataset, 6},
    {"flush", flush, 2},
    {"reopen file", reopen_file, 1},
};

static void take_step(struct run *run, int number)
{
    const struct step *step = steps;
    for (hsize_t ticket = below(run, 100); ticket >= step->weight; step++)
        ticket -= step->weight;
    int index = (int)below(run, run->file->sheet_count);
    const struct sheet *sheet = run->file->sheets[index];
    TRACE("%d: %s, %s (%s), call %d\n", number, step->name, sheet->name, sheet->shape.name,
          sheet->calls + 1);
    step->take(run, index);
}

static uint64_t run_sequence(uint64_t seed, bool natively)
{
    static const char *const settings[] = {
        DEFAULTS,       DEFAULTS,      DEFAULTS,      "budget=64KiB",
        "budget=64KiB", "max_age=1ms", "mpi=relaxed", "mpi=relaxed;budget=64KiB",
        "mpi=off"};
    const char *options = settings[seed % COUNT_OF(settings)];
    struct run run = {.state = seed * 0x9E3779B97F4A7C15U, .relaxed = strstr(options, "relaxed")};
    case_begin("seed %" PRIu64 ", %s \"%s\"", seed, natively ? "native" : "coalesce", options);
    TRACE("seed %" PRIu64 "%s\n", seed, natively ? ", natively" : "");

    struct file *file = run.file = file_prepare(MPI_COMM_WORLD, natively ? NATIVE : options);
    MUST(H5Pset_coll_metadata_write(file->access, one_in(&run, 4)));
    if (one_in(&run, 2))
        MUST(H5Pset_libver_bounds(file->access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    run.individual = MUST(H5Pcopy(file->collective));
    MUST(H5Pset_dxpl_mpio_collective_opt(run.individual, H5FD_MPIO_INDIVIDUAL_IO));
    file_create(file);
    for (hsize_t count = 1 + below(&run, MAX_SHEETS); count > 0; count--) {
        const struct shape *shape = &shapes[below(&run, COUNT_OF(shapes))];
        sheet_create(file, shape, one_in(&run, 12) ? LARGE_ROWS : ROWS);
    }
    for (int number = 0; number < STEPS; number++)
        take_step(&run, number);
    MUST(H5Pclose(run.individual));
    file_finish(file);
    return run.writes_held;
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 45, held = 0;
    tracing = argc > 3;
    harness_start();
    for (uint64_t seed = first; seed < first + count; seed++) {
        run_sequence(seed, true);
        held += run_sequence(seed, false);
    }
    case_begin("all seeds");
    EXPECT(count < 10 || held >= 10 * count, "only %" PRIu64 " writes were deferred", held);
    if (world_rank == 0)
        printf("%" PRIu64 " sequences on %d ranks, %" PRIu64 " collective writes deferred\n", count,
               world_size, held);
    return harness_finish();
}
