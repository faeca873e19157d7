/* Seeded random writes to a log, resolved tile by tile, must equal the same writes to an array. */
#include "base/memory.h"
#include "log/bitmap.h"
#include "log/tiles.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEEDS = 3000,
    RANK_MAX = 4,
    ELEMENT_MAX = 12,
    BYTES_MAX = 4096 * ELEMENT_MAX
};

struct model {
    unsigned seed, rank;
    size_t element;
    uint64_t dims[RANK_MAX], tile[RANK_MAX], low[RANK_MAX], high[RANK_MAX];
    uint64_t start[RANK_MAX], count[RANK_MAX], step[RANK_MAX];
    struct log log;
    unsigned char expected[BYTES_MAX], resolved[BYTES_MAX];
    bool pending[BYTES_MAX];
};

static uint64_t below(uint64_t limit)
{
    return (uint64_t)random() % max_u64(limit, 1);
}

/* Often the write before, moved along one dimension or repeated, so that pieces merge. */
static bool choose_box(struct model *model, bool first)
{
    unsigned along = (unsigned)below(model->rank);
    if (!first && below(2) && model->start[along] + 2 * model->count[along] <= model->dims[along]) {
        model->start[along] += below(8) ? model->count[along] : 0;
        return false;
    }
    bool strided = below(4) == 0;
    for (unsigned d = 0; d < model->rank; d++) {
        model->start[d] = below(3) ? below(model->dims[d]) : 0;
        model->step[d] = strided ? 1 + below(2 * model->tile[d]) : 1;
        uint64_t most = (model->dims[d] - model->start[d] - 1) / model->step[d] + 1;
        model->count[d] = below(3) ? 1 + below(min_u64(most, 5)) : most;
    }
    return strided;
}

static void write_both(struct model *model, bool first, bool with_fields)
{
    struct field fields[] = {{0, 1}, {2 + (uint32_t)below(2), 1}};
    bool strided = choose_box(model, first);
    struct piece piece = {
        model->rank,  with_fields ? (unsigned)below(3) : 0, model->element, model->start,
        model->count, strided ? model->step : NULL,         fields,         NULL};
    cr_assert(
        buffer_grow(&model->log.buffer, log_capacity_for(&model->log, &piece), below(2) * 4096));
    unsigned char *values = log_add(&model->log, &piece);

    for (uint64_t i = 0; i < volume(model->rank, model->count); i++) {
        uint64_t at[MAX_RANK];
        coordinates_of(model->rank, model->count, i, at);
        for (unsigned d = 0; d < model->rank; d++)
            at[d] = model->start[d] + at[d] * piece_step(&piece, d);
        size_t element = linear_index(model->rank, model->dims, at) * model->element;
        for (size_t byte = 0; byte < (piece.n_fields ? piece.n_fields : model->element); byte++) {
            size_t index = element + (piece.n_fields ? fields[byte].offset : byte);
            model->expected[index] = *values++ = (unsigned char)random();
            model->pending[index] = true;
        }
    }
}

/* Copies a box of an array to or from consecutive memory. Returns how many bytes were pending. */
static size_t exchange(struct model *model, const struct box *box, unsigned char *packed,
                       bool store)
{
    size_t pending = 0;
    for (uint64_t i = 0; i < volume(model->rank, box->count); i++, packed += model->element) {
        uint64_t at[MAX_RANK];
        coordinates_of(model->rank, box->count, i, at);
        for (unsigned d = 0; d < model->rank; d++)
            at[d] += box->start[d];
        size_t first = linear_index(model->rank, model->dims, at) * model->element,
               before = pending;
        memcpy(store ? model->resolved + first : packed, store ? packed : model->resolved + first,
               model->element);
        for (size_t byte = first; store && byte < first + model->element; byte++) {
            pending += model->pending[byte];
            model->pending[byte] = false;
        }
        if (store && pending == before)
            cr_assert_fail("seed %u: an element that was never written went down", model->seed);
    }
    return pending;
}

static void resolve_tile(struct model *model, struct tile *tile)
{
    static uint64_t bitmap[BYTES_MAX / 64 + 1];
    static unsigned char image[BYTES_MAX];
    tile_survey(tile, bitmap);
    size_t bounds_bytes = volume(model->rank, tile->bounds.count) * model->element;
    memset(image, 0xee, bounds_bytes);
    if (tile->torn)
        exchange(model, &tile->bounds, image, false);
    tile_paint(tile, &tile->bounds, image);
    const void *view = tile_view(tile, &tile->bounds);
    if (view && memcmp(view, image, bounds_bytes) != 0)
        cr_assert_fail("seed %u: the view differs from the image", model->seed);

    size_t elements = 0, bytes = 0;
    for (struct tile_runs runs = {0}; tile_next_run(tile, &runs); elements += runs.elements)
        bytes += exchange(model, &runs.box, image + runs.index * model->element, true);
    if (tile->solid != (elements * model->element == bounds_bytes) ||
        tile->torn != (bytes != elements * model->element))
        cr_assert_fail("seed %u: the survey is wrong", model->seed);
}

static void resolve_below(struct model *model, uint64_t row)
{
    struct tiles tiles;
    struct tile tile;
    tiles_open(&tiles, &model->log);
    while (tiles_next(&tiles, &tile) && tile.box.start[0] < row)
        resolve_tile(model, &tile);
    log_drop_below(&model->log, row);
    log_shrink(&model->log);
}

static void run(struct model *model)
{
    static const uint64_t longest[] = {4096, 64, 16, 8};
    srandom(model->seed);
    model->rank = 1 + (unsigned)below(RANK_MAX);
    model->element = 1 + below(ELEMENT_MAX);
    for (unsigned d = 0; d < model->rank; d++) {
        model->dims[d] = 1 + below(longest[model->rank - 1]);
        model->tile[d] = 1 + below(below(2) ? model->dims[d] : 3);
    }
    model->log = (struct log){.rank = model->rank,
                              .element = model->element,
                              .tile = model->tile,
                              .low = model->low,
                              .high = model->high};
    bool with_fields = model->element >= 4 && below(3) == 0;
    for (uint64_t writes = 1 + below(60), i = 0; i < writes; i++) {
        write_both(model, i == 0, with_fields);
        if (below(25) == 0)
            resolve_below(model, below(model->dims[0]) / model->tile[0] * model->tile[0]);
    }
    resolve_below(model, UINT64_MAX);
    log_clear(&model->log);
}

Test(model, a_resolved_log_equals_a_plain_array)
{
    static struct model model;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        memset(&model, 0, sizeof model);
        model.seed = seed;
        run(&model);
        cr_assert_arr_eq(model.resolved, model.expected, BYTES_MAX, "seed %u", seed);
        cr_assert_eq(memory_used(), 0);
    }
}
