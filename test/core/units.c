#include "base/memory.h"
#include "base/table.h"
#include "log/bitmap.h"
#include "log/log.h"

#include <criterion/criterion.h>
#include <string.h>

static const uint64_t tile[] = {4, 100};
static uint64_t low[2], high[2];
static struct log rows = {.rank = 2, .element = 8, .tile = tile, .low = low, .high = high};

static void add(uint64_t row, uint64_t column, uint64_t height, uint64_t width)
{
    struct piece piece = {.rank = 2,
                          .element = 8,
                          .start = (uint64_t[]){row, column},
                          .count = (uint64_t[]){height, width}};
    cr_assert(buffer_reserve(&rows.buffer, log_capacity_for(&rows, &piece)));
    memset(log_add(&rows, &piece), 1, piece_bytes(&piece));
}

Test(log, appended_rows_stay_one_piece)
{
    for (uint64_t row = 0; row < 10; row++)
        add(row, 0, 1, 100);
    cr_assert_eq(rows.pieces, 1);
    cr_assert_eq(rows.visits, 3);
    log_clear(&rows);
}

Test(log, a_column_is_one_piece_and_a_repeat_adds_none)
{
    add(0, 7, 1000, 1);
    add(0, 8, 1000, 1);
    add(0, 8, 1000, 1);
    cr_assert_eq(rows.pieces, 2);
    log_clear(&rows);
}

Test(log, meets_only_what_overlaps_its_bounds)
{
    cr_assert_not(log_meets(&rows, (uint64_t[]){0, 0}, (uint64_t[]){9, 9}));
    add(2, 3, 2, 2);
    cr_assert(log_meets(&rows, (uint64_t[]){3, 4}, (uint64_t[]){9, 9}));
    cr_assert_not(log_meets(&rows, (uint64_t[]){4, 0}, (uint64_t[]){9, 9}));
    cr_assert_not(log_meets(&rows, (uint64_t[]){0, 0}, (uint64_t[]){9, 3}));
    log_clear(&rows);
}

Test(box, a_range_splits_into_few_boxes)
{
    const uint64_t dims[] = {5, 4, 3}, volumes[] = {2, 6, 24, 3, 1};
    uint64_t index = 4, left = 36;
    for (size_t i = 0; i < sizeof volumes / sizeof *volumes; i++) {
        struct box box;
        cr_assert_eq(box_of_range(3, dims, index, left, &box), volumes[i]);
        cr_assert_eq(linear_index(3, dims, box.start), index);
        index += volumes[i];
        left -= volumes[i];
    }
    cr_assert_eq(left, 0);
}

Test(box, a_slab_is_one_run)
{
    uint64_t slab[3];
    slab_of(3, (uint64_t[]){9, 10, 20}, 450, slab);
    cr_assert_arr_eq(slab, ((uint64_t[]){2, 10, 20}), sizeof slab);
    slab_of(3, (uint64_t[]){9, 10, 20}, 7, slab);
    cr_assert_arr_eq(slab, ((uint64_t[]){1, 1, 7}), sizeof slab);
    slab_of(3, (uint64_t[]){0, 0, 20}, 0, slab);
    cr_assert_arr_eq(slab, ((uint64_t[]){1, 1, 1}), sizeof slab);
}

Test(bitmap, counts_runs_across_words)
{
    uint64_t map[5] = {0};
    size_t runs;
    bitmap_set(map, 60, 140);
    bitmap_set(map, 255, 1);
    cr_assert_eq(bitmap_count(map, 256, &runs), 141);
    cr_assert_eq(runs, 2);
    cr_assert_eq(bitmap_find(map, 256, 60, false), 200);
    cr_assert_eq(bitmap_find(map, 250, 200, true), 250);
}

Test(buffer, keeps_its_contents_from_the_heap_to_a_mapping_and_down)
{
    struct buffer buffer = {0};
    cr_assert(buffer_reserve(&buffer, 6));
    memcpy(buffer.bytes, "hello", 6);
    for (size_t capacity = 100; capacity < 20 << 20; capacity *= 5) {
        size_t expected = memory_used() + buffer_growth(&buffer, capacity);
        cr_assert(buffer_reserve(&buffer, capacity));
        cr_assert_leq(memory_used(), expected);
        cr_assert_geq(memory_used(), capacity);
        buffer.bytes[capacity - 1] = 1;
    }
    buffer_shrink(&buffer, 6);
    cr_assert_lt(memory_used(), 1 << 20);
    cr_assert_str_eq((char *)buffer.bytes, "hello");
    cr_assert_not(buffer_reserve(&buffer, SIZE_MAX / 2));
    buffer_free(&buffer);
    cr_assert_eq(memory_used(), 0);
}

Test(table, finds_every_node_with_a_hash_and_frees_itself)
{
    static struct table_node nodes[1000];
    struct table table = {0};
    for (uint64_t i = 0; i < 1000; i++)
        table_add(&table, &nodes[i], hash_bytes(i / 2, "a name of some length", 21));
    for (size_t i = 0; i < 1000; i += 2) {
        struct table_node *first = table_find(&table, nodes[i].hash, NULL);
        struct table_node *second = table_find(&table, nodes[i].hash, first);
        cr_assert(first - nodes + (second - nodes) == (long)(2 * i + 1));
        cr_assert_null(table_find(&table, nodes[i].hash, second));
        table_remove(&table, first);
        table_remove(&table, second);
    }
    cr_assert_eq(memory_used(), 0);
}
