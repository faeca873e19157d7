/* The steps of a random sequence. One that native could not take now does nothing. */
#include "lone.h"
#include "route.h"
#include "run.h"
#include "spy.h"

#include <inttypes.h>
#include <string.h>

static void barrier(struct run *run)
{
    TRACE("  barrier\n");
    file_barrier(run->file);
    memset(run->uses, 0, sizeof run->uses);
}

static void note_flush(struct run *run)
{
    memset(run->unflushed, 0, sizeof run->unflushed);
    memset(run->index_loaded, 0, sizeof run->index_loaded);
    run->never_flushed = false;
    run->metadata_flushed = true;
    run->bytes_due = 0;
}

static void flush(struct run *run, int unused)
{
    (void)unused;
    TRACE("  flush\n");
    file_flush(run->file);
    note_flush(run);
}

static bool is_compressed(const struct run *run, int index)
{
    return run->file->sheets[index]->shape.layout == COMPRESSED;
}

static void reopen_together(struct run *run, int index)
{
    sheet_drop_cache(run->file->sheets[index]);
    run->index_loaded[index] = false;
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
        reopen_together(run, index);
    run->cached[index] = use == READ && is_compressed(run, index);
    run->unflushed[index] = use == WRITTEN_ALONE && run->relaxed;
    run->uses[index] |= use;
    run->metadata_flushed &= use == READ || !is_compressed(run, index);
    sheet->spread_memory = one_in(run, 6);
    return sheet;
}

/* Otherwise HDF5 would broadcast the chunk index. */
static bool may_access_alone(const struct run *run, int index)
{
    return !run->collective_metadata || run->index_loaded[index] ||
           run->file->sheets[index]->shape.layout == CONTIGUOUS;
}

static struct plan due(struct run *run, const struct sheet *sheet, struct plan plan)
{
    for (int rank = 0; rank < run->file->size; rank++)
        run->bytes_due += patch_size(plan.part[rank]) * sheet_element_bytes(sheet);
    return plan;
}

/* Natively a conversion of more than 1 MiB is independent, which HDF5 may refuse. */
static bool is_sure_to_be_collective(const struct run *run, const struct sheet *sheet)
{
    return sheet->shape.element == PLAIN ||
           sheet->rows * COLUMNS * sheet_element_bytes(sheet) < 1 << 20 ||
           !(run->file->needs_sync || run->hints->sieves);
}

static void write_together(struct run *run, int index, struct plan plan, hid_t transfer)
{
    struct file *file = run->file;
    struct sheet *sheet = file->sheets[index];
    if (!is_sure_to_be_collective(run, sheet))
        return;
    uint64_t before = file->coalesced ? counter(file->id, "writes_out") : 0;
    sheet_write(sheet, due(run, sheet, plan), transfer);
    run->writes_held += file->coalesced && counter(file->id, "writes_out") == before;
    run->index_loaded[index] = !is_compressed(run, index);
    /* These are independent underneath. */
    if (transfer == run->individual || (sheet->shape.element != PLAIN && sheet->rows > 20 * ROWS))
        run->uses[index] |= WRITTEN_ALONE;
}

static void write_collectively(struct run *run, int index)
{
    use_sheet(run, index, WRITTEN_TOGETHER);
    bool individually = !is_compressed(run, index) && one_in(run, 25);
    write_together(run, index, plan_of_a_write(run, index),
                   individually ? run->individual : run->file->collective);
}

/* Between single writes the connector soon learns to forward. */
static void write_a_few_times(struct run *run, int index)
{
    for (hsize_t writes = 1 + below(run, 5); writes > 0; writes--)
        write_collectively(run, index);
}

static void write_much_on_one_rank(struct run *run, int index)
{
    const struct sheet *sheet = use_sheet(run, index, WRITTEN_TOGETHER);
    struct plan plan = {0};
    if (!run->hints->sieves)
        plan = plan_blocks(patch_rows(0, 1), run->file->size, 0);
    plan.part[any_rank(run)] = patch_rows(1, sheet->rows - 1);
    write_together(run, index, plan, run->file->collective);
}

static void write_several(struct run *run, int first)
{
    struct sheet *sheets[MAX_SHEETS];
    struct plan plans[MAX_SHEETS];
    size_t count = 0;
    int writer = any_rank(run);
    for (int index = first; index < run->file->sheet_count; index++) {
        struct sheet *sheet = run->file->sheets[index];
        if (sheet->shape.element != PLAIN)
            continue;
        sheets[count] = use_sheet(run, index, WRITTEN_TOGETHER);
        plans[count++] = due(run, sheet,
                             run->hints->sieves ? plan_only(any_patch(run, sheet), writer)
                                                : plan_of_a_write(run, index));
    }
    if (count)
        MUST(sheets_try_write(count, sheets, plans, run->file->collective, true));
    for (int index = first; index < run->file->sheet_count; index++) {
        run->uses[index] |= WRITTEN_TOGETHER; /* a barrier above may have cleared it */
        run->metadata_flushed &= !is_compressed(run, index);
    }
}

static void write_independently(struct run *run, int index)
{
    if (is_compressed(run, index))
        return;
    struct sheet *sheet = use_sheet(run, index, WRITTEN_ALONE);
    if (!may_access_alone(run, index))
        return;
    /* It may fall into a gap that the last collective write is still rewriting. */
    if (run->hints->sieves)
        barrier(run);
    run->uses[index] |= WRITTEN_ALONE;
    bool refused = run->file->needs_sync;
    struct plan plan = due(run, sheet, any_plan(run, sheet));
    errors_expected(refused);
    run->seen[run->step] = sheets_try_write(1, &sheet, &plan, H5P_DEFAULT, !refused) < 0;
    errors_expected(false);
    EXPECT(refused || !run->seen[run->step], "an independent write failed");
    if (run->hints->sieves)
        barrier(run);
}

static void read_independently(struct run *run, int index)
{
    struct sheet *sheet = use_sheet(run, index, READ);
    struct patch patch = one_in(run, 2) ? any_patch(run, sheet) : patch_rows(0, CHUNK_ROWS);
    int reader = any_rank(run);
    if ((one_in(run, 4) || run->file->rank == reader) && may_access_alone(run, index))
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

static bool may_make(const struct run *run, int index, unsigned needs)
{
    const struct sheet *sheet = run->file->sheets[index];
    bool hidden = false;
    for (int i = 0; i < run->file->sheet_count; i++)
        hidden |= run->relaxed && is_compressed(run, i);
    /* An index that one rank has opened alone makes HDF5's later broadcasts uneven. */
    return !(needs & CHUNKS && (sheet->shape.layout == CONTIGUOUS || !sheet->calls)) &&
           !(needs & OWN_METADATA && run->collective_metadata) &&
           !(needs & DIRTY_METADATA && (!run->never_flushed || run->collective_metadata)) &&
           !(needs & STORED_CHUNKS && hidden);
}

static void call_alone(struct run *run, int index)
{
    const struct lone_call *call = &lone_calls[below(run, COUNT_OF(lone_calls))];
    struct sheet *sheet = use_sheet(run, index, READ);
    int rank = any_rank(run);
    TRACE("  %s on rank %d\n", call->name, rank);
    if (rank != run->file->rank || !may_make(run, index, call->needs))
        return;
    uint64_t answer = call->make(sheet);
    /* With one rank the connector compresses by itself, into other bytes than zlib's. */
    if (run->file->size > 1 || !is_compressed(run, index))
        run->seen[run->step] = 1 + answer;
}

static void reopen_file(struct run *run, int unused)
{
    (void)unused;
    file_reopen(run->file);
    note_flush(run);
}

static void take_route(struct run *run, int index)
{
    const struct route *route = &routes[below(run, COUNT_OF(routes))];
    if (one_in(run, 4))
        route = &routes[COUNT_OF(routes) - 1 - below(run, 2)];
    TRACE("  %s\n", route->name);
    if (!run->metadata_flushed)
        flush(run, 0);
    if (!is_compressed(run, index))
        write_a_few_times(run, index);
    bool writes = route->collective && !is_compressed(run, index) && one_in(run, 2);
    struct sheet *sheet = use_sheet(run, index, writes ? WRITTEN_TOGETHER : READ);
    int rank = any_rank(run);
    barrier(run);
    if (route->collective || rank == run->file->rank) {
        struct sheet other = route_take(route, sheet);
        if (writes)
            sheet_write(&other,
                        plan_only(patch_rows(run->next_row[index] % sheet->rows / 2, 1), rank),
                        run->file->collective);
        else
            sheet_check_patch(&other, patch_rows(0, CHUNK_ROWS), H5P_DEFAULT, route->name);
        sheet_close(&other);
    }
    barrier(run);
    /* Otherwise nothing would be buffered from here on. */
    if (!one_in(run, 3))
        reopen_file(run, 0);
}

/* It shrinks to whole chunks only: native leaves old data in a chunk that it cuts. And it fills new
 * chunks with a write that sieving can spoil. */
static void resize(struct run *run, int index)
{
    if (run->file->sheets[index]->shape.layout == CONTIGUOUS || run->hints->sieves)
        return;
    struct sheet *sheet = use_sheet(run, index, WRITTEN_ALONE);
    bool shrink = one_in(run, 3);
    if (shrink && run->relaxed)
        flush(run, 0);
    sheet_resize(sheet, shrink ? CHUNK_ROWS * (1 + below(run, sheet->rows / CHUNK_ROWS))
                               : sheet->rows + 1 + below(run, 20));
    run->metadata_flushed = false;
    if (run->file->size == 1) /* then growth is buffered too, with its fill values */
        run->bytes_due = UINT32_MAX;
    memset(run->index_loaded, 0, sizeof run->index_loaded);
    if (shrink)
        barrier(run); /* another sheet may take the freed space */
}

static void reopen_dataset(struct run *run, int index)
{
    int rank = any_rank(run);
    if (one_in(run, 2) || run->collective_metadata)
        reopen_together(run, index);
    else if (run->file->rank == rank)
        sheet_drop_cache(run->file->sheets[index]);
}

static void drain(struct run *run, int unused)
{
    (void)unused;
    bool counted = true;
    for (int index = 0; index < run->file->sheet_count; index++)
        counted &= !is_compressed(run, index);
    uint64_t before = spy.system_writes.bytes;
    file_drain(run->file);
    uint64_t written = file_sum(run->file, spy.system_writes.bytes - before);
    EXPECT(!counted || written <= run->bytes_due,
           "a drain wrote %" PRIu64 " bytes, and the program only %" PRIu64, written,
           run->bytes_due);
    run->bytes_due = 0;
}

static const struct step {
    const char *name;
    void (*take)(struct run *run, int index);
    hsize_t weight; /* of 100 */
} steps[] = {
    {"collective writes", write_a_few_times, 45},
    {"multi-dataset write", write_several, 5},
    {"independent write", write_independently, 9},
    {"large write", write_much_on_one_rank, 2},
    {"independent read", read_independently, 10},
    {"collective read", read_collectively, 2},
    {"lone call", call_alone, 10},
    {"other route", take_route, 2},
    {"resize", resize, 4},
    {"reopen dataset", reopen_dataset, 5},
    {"drain", drain, 3},
    {"flush", flush, 2},
    {"reopen file", reopen_file, 1},
};

void take_step(struct run *run)
{
    const struct step *step = steps;
    for (hsize_t ticket = below(run, 100); ticket >= step->weight; step++)
        ticket -= step->weight;
    int index = (int)below(run, run->file->sheet_count), slowest = any_rank(run);
    const struct sheet *sheet = run->file->sheets[index];
    TRACE("%d: %s, %s (%s), call %d\n", run->step, step->name, sheet->name, sheet->shape.name,
          sheet->calls + 1);
    /* Long enough for another rank to write between one rank's reading and rewriting. */
    if (run->slow_writes)
        spy.next_write_delay_us = run->file->rank == slowest ? 800 : 200;
    step->take(run, index);
    spy.next_write_delay_us = 0;
}
