/* What pays, asked of plain structures: no HDF5 is linked. */
#include "buffer/policy.h"

#include <criterion/criterion.h>

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    SIDE = 4096
};

static struct file file;
static struct layout layout;
static struct dataset dataset;

/* SIDE x SIDE floats that can grow downwards, in tiles of this shape. */
static void describe(uint64_t rows, uint64_t columns)
{
    static uint64_t dims[2], max_dims[2], tile[2], low[2], high[2];
    dims[0] = dims[1] = max_dims[1] = SIDE;
    max_dims[0] = UINT64_MAX;
    tile[0] = rows;
    tile[1] = columns;
    file = (struct file){.budget = 256 * MIB, .threads = 2};
    layout = (struct layout){.rank = 2,
                             .max_dims = max_dims,
                             .chunk = tile,
                             .tile = tile,
                             .tile_bytes = rows * columns * 4,
                             .element = 4};
    dataset =
        (struct dataset){.file = &file,
                         .layout = &layout,
                         .dims = dims,
                         .log = {.rank = 2, .element = 4, .tile = tile, .low = low, .high = high}};
}

static void contiguous(void)
{
    describe(32, SIDE);
}

static void chunked(void)
{
    describe(256, 256);
    layout.chunked = layout.direct = true;
}

static const struct selection *box(uint64_t rows, uint64_t columns)
{
    static struct selection selection;
    selection = (struct selection){.form = DENSE,
                                   .rank = 2,
                                   .elements = rows * columns,
                                   .dims = {SIDE, SIDE},
                                   .end = {rows, columns},
                                   .count = {rows, columns}};
    return &selection;
}

static void log_box(uint64_t rows, uint64_t columns)
{
    struct box range;
    dataset.log.high[0] = rows;
    dataset.log.high[1] = columns;
    dataset.log.pieces = 1;
    dataset.log.used = dataset.log.values = rows * columns * 4;
    dataset.log.visits = grid_range(2, no_offset, dataset.log.high, layout.tile, &range);
}

Test(policy, long_runs_are_left_to_native_and_columns_are_not, .init = contiguous)
{
    cr_expect(policy_native_does_well(&layout, box(4, SIDE)));
    cr_expect(!policy_native_does_well(&layout, box(3, SIDE)));
    cr_expect(!policy_native_does_well(&layout, box(SIDE, 64)));
}

Test(policy, most_of_a_plain_chunk_is_left_to_native, .init = chunked)
{
    cr_expect(policy_native_does_well(&layout, box(128, 256)));
    cr_expect(!policy_native_does_well(&layout, box(127, 256)));
}

Test(policy, whole_chunks_are_taken_only_if_we_encode_them, .init = chunked)
{
    layout.filtered = true;
    cr_expect(!policy_native_does_well(&layout, box(256, 256)));
    layout.direct = false;
    cr_expect(policy_native_does_well(&layout, box(256, 256)));
    cr_expect(!policy_native_does_well(&layout, box(255, 256)));
}

Test(policy, only_many_close_points_are_left_to_native, .init = contiguous)
{
    struct selection points = *box(64, 64);
    points.form = SCATTERED;
    points.points = true;
    points.elements = 64;
    cr_expect(policy_points_are_close(&layout, &points));
    points.count[0]++;
    cr_expect(!policy_points_are_close(&layout, &points));
}

Test(policy, a_first_write_is_examined_only_if_it_looks_costly, .init = contiguous)
{
    dataset.creation = CREATED;
    cr_expect(!policy_learns_at_first_write(&dataset, NULL));
    cr_expect(!policy_learns_at_first_write(&dataset, box(SIDE, SIDE)));
    cr_expect(!policy_learns_at_first_write(&dataset, box(1, SIDE)));
    cr_expect(policy_learns_at_first_write(&dataset, box(SIDE, 1)));
    dataset.creation = CREATED_FILTERED;
    cr_expect(policy_learns_at_first_write(&dataset, NULL));
}

Test(policy, datasets_that_never_repay_learning_must_earn_it, .init = contiguous)
{
    int debt = 0, learnt = 0;
    while (learnt < 1000 && policy_learns_later(&dataset, &debt))
        learnt++;
    cr_expect_eq(learnt, 64);
    dataset.counters.count[COUNT_WRITES_IN] = 32;
    cr_expect(policy_learns_later(&dataset, &debt));
}

Test(policy, a_large_write_to_encode_goes_in_batches_that_fit_the_budget, .init = chunked)
{
    cr_expect(!policy_takes_in_batches(&dataset, box(SIDE, SIDE)));
    layout.filtered = true;
    cr_expect(policy_takes_in_batches(&dataset, box(SIDE, SIDE)));
    cr_expect(!policy_takes_in_batches(&dataset, box(256, SIDE)));
    file.budget = 4 * MIB;
    cr_expect_eq(policy_batch_bytes(&dataset), MIB);
}

Test(policy, a_batch_is_ready_once_rows_of_tiles_are_full, .init = chunked)
{
    log_box(255, SIDE);
    cr_expect(!policy_batch_is_ready(&dataset));
    log_box(300, SIDE - 1);
    cr_expect(!policy_batch_is_ready(&dataset));
    log_box(300, SIDE);
    cr_expect(policy_batch_is_ready(&dataset));
    cr_expect_eq(policy_finished_rows(&dataset), 256);
    file.restrictions = OTHER_WRITERS;
    cr_expect(!policy_batch_is_ready(&dataset));
}

Test(policy, chunks_that_are_about_to_be_read_go_through_a_cache_that_holds_them, .init = chunked)
{
    log_box(256, 1024);
    cr_expect(policy_wants_cache(&dataset, DRAIN_READ) &&
              !policy_wants_cache(&dataset, DRAIN_FLUSH));
    struct store_plan plan = policy_plan(&layout, &dataset.log, MIB, DRAIN_READ);
    cr_expect(!plan.whole_chunks_direct && !plan.partial_chunks_direct);
    plan = policy_plan(&layout, &dataset.log, MIB, DRAIN_BUDGET);
    cr_expect(plan.whole_chunks_direct && !plan.partial_chunks_direct);
    plan = policy_plan(&layout, &dataset.log, MIB - 1, DRAIN_READ);
    cr_expect(plan.whole_chunks_direct && plan.partial_chunks_direct);
}

Test(policy, a_drain_must_merge_more_writes_the_more_it_rewrites)
{
    cr_expect(!policy_drain_merged(3, 100, 100));
    cr_expect(policy_drain_merged(4, 100, 100));
    cr_expect(!policy_drain_merged(4, 100, 8 * KIB));
    cr_expect(policy_drain_merged(2, MIB, MIB));
}

Test(policy, futile_drains_double_the_pause_up_to_a_limit)
{
    struct usage usage = {0};
    policy_judge(&usage, false);
    cr_expect_eq(usage.writes_to_forward, 0);
    for (unsigned pause = 16; pause < 100000; pause *= 2) {
        policy_judge(&usage, false);
        cr_expect_eq(usage.writes_to_forward, min_u64(pause, 4096));
    }
    policy_judge(&usage, true);
    cr_expect_eq(usage.futile_drains, 0);
}

Test(policy, only_reopened_or_partly_compressed_datasets_are_held, .init = chunked)
{
    log_box(1, SIDE);
    cr_expect(!policy_worth_holding(&dataset));
    layout.filtered = true;
    cr_expect(policy_worth_holding(&dataset));
    log_box(SIDE, SIDE);
    cr_expect(!policy_worth_holding(&dataset));
    dataset.usage.reopened = true;
    cr_expect(policy_worth_holding(&dataset));
}
