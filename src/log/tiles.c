#include "log/tiles.h"

#include "log/bitmap.h"
#include "log/grid.h"

#include <string.h>

enum {
    RADIX_BITS = 11,
    RADIX = 1 << RADIX_BITS,
    PREFETCH_AHEAD = 8
};

/* Lists a piece's tiles from dimension d inwards. A long step skips tiles. */
static struct visit *list_visits(const struct tiles *tiles, const struct piece *piece, unsigned d,
                                 struct visit visit, struct visit *out)
{
    const struct log *log = tiles->log;
    uint64_t size = log->tile[d], step = piece_step(piece, d), end = piece_end(piece, d);
    uint64_t base = visit.tile * tiles->range.count[d] - tiles->range.start[d];
    for (uint64_t at = piece->start[d]; at < end;) {
        uint64_t tile = at / size, boundary = (tile + 1) * size;
        visit.tile = base + tile;
        if (d + 1 == log->rank)
            *out++ = visit;
        else
            out = list_visits(tiles, piece, d + 1, visit, out);
        at = step == 1 ? boundary : at + ((boundary - at - 1) / step + 1) * step;
    }
    return out;
}

static bool in_order(const struct visit *visits, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (visits[i].tile < visits[i - 1].tile)
            return false;
    return true;
}

/* A stable radix sort. Returns whichever of the two arrays holds the result. */
static struct visit *sort(struct visit *visits, struct visit *spare, size_t count, uint64_t tiles)
{
    for (unsigned shift = 0; shift < 64 && (tiles - 1) >> shift; shift += RADIX_BITS) {
        size_t starts[RADIX + 1], digits = min_u64(RADIX, ((tiles - 1) >> shift) + 1);
        memset(starts, 0, (digits + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(visits[i].tile >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < digits; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(visits[i].tile >> shift) % RADIX]++] = visits[i];
        struct visit *sorted = spare;
        spare = visits;
        visits = sorted;
    }
    return visits;
}

void tiles_open(struct tiles *tiles, const struct log *log)
{
    log_check(log);
    tiles->log = log;
    tiles->next = tiles->end = NULL;
    if (!log->pieces)
        return;
    uint64_t in_range = grid_range(log->rank, log->low, log->high, log->tile, &tiles->range);

    struct visit *visits = (struct visit *)(log->buffer.bytes + log->used), *end = visits;
    for (size_t offset = 0, next; offset < log->used; offset = next) {
        struct piece piece;
        next = log_load(log, offset, &piece);
        end = list_visits(tiles, &piece, 0, (struct visit){0, offset}, end);
    }
    size_t count = (size_t)(end - visits);
    if (!in_order(visits, count))
        visits = sort(visits, end, count, in_range);
    tiles->next = visits;
    tiles->end = visits + count;
}

bool tiles_next(struct tiles *tiles, struct tile *tile)
{
    if (tiles->next == tiles->end)
        return false;
    tile->log = tiles->log;
    tile->visits = tiles->next;
    tile->index = tiles->next->tile;
    while (tiles->next < tiles->end && tiles->next->tile == tile->index)
        tiles->next++;
    tile->end = tiles->next;
    grid_corner(tile->log->rank, &tiles->range, tile->log->tile, tile->index, tile->box.start);
    copy_coordinates(tile->log->rank, tile->box.count, tile->log->tile);
    return true;
}

/* A tile's pieces may lie anywhere in the log, so fetch ahead. */
static inline void load(const struct tile *tile, const struct visit *visit, struct piece *piece)
{
    if (tile->end - visit > PREFETCH_AHEAD) {
        const unsigned char *ahead = tile->log->buffer.bytes + visit[PREFETCH_AHEAD].piece;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + 64);
    }
    log_load(tile->log, visit->piece, piece);
}

/* Finds the bounds. Returns how many elements were written if each piece lies clear of the bounds
 * of those before it, as appended rows or columns do. Otherwise it returns 0. */
static uint64_t find_bounds(struct tile *tile)
{
    unsigned rank = tile->log->rank;
    uint64_t low[MAX_RANK], high[MAX_RANK], elements = 0;
    bool disjoint = true;
    for (unsigned d = 0; d < rank; d++) {
        low[d] = UINT64_MAX;
        high[d] = 0;
    }
    for (const struct visit *visit = tile->visits; visit < tile->end; visit++) {
        struct piece piece;
        struct clip clip;
        load(tile, visit, &piece);
        if (!piece_clip(&piece, &tile->box, &clip))
            continue;
        bool clear = false;
        for (unsigned d = 0; d < rank; d++) {
            uint64_t end = clip.start[d] + (clip.count[d] - 1) * piece_step(&piece, d) + 1;
            clear |= end <= low[d] || clip.start[d] >= high[d];
            low[d] = min_u64(low[d], clip.start[d]);
            high[d] = max_u64(high[d], end);
        }
        disjoint &= clear;
        elements += volume(rank, clip.count);
    }
    for (unsigned d = 0; d < rank; d++) {
        tile->bounds.start[d] = low[d];
        tile->bounds.count[d] = high[d] - low[d];
    }
    return disjoint ? elements : 0;
}

static size_t mark(struct tile *tile, bool bytes, size_t bits, uint64_t *bitmap)
{
    memset(bitmap, 0, bitmap_bytes(bits));
    for (const struct visit *visit = tile->visits; visit < tile->end; visit++) {
        struct piece piece;
        load(tile, visit, &piece);
        piece_mark(&piece, &tile->bounds, bytes, bitmap);
    }
    return bitmap_count(bitmap, bits, &tile->runs);
}

void tile_survey(struct tile *tile, uint64_t *bitmap)
{
    const struct log *log = tile->log;
    uint64_t written = find_bounds(tile), elements = volume(log->rank, tile->bounds.count);
    size_t bytes = log->has_fields ? mark(tile, true, elements * log->element, bitmap) : 0;
    tile->runs = 1;
    tile->written = bitmap;
    if (written != elements)
        written = mark(tile, false, elements, bitmap);
    tile->solid = written == elements;
    tile->torn = log->has_fields && bytes != written * log->element;
}

void tile_paint(const struct tile *tile, const struct box *frame, void *image)
{
    for (const struct visit *visit = tile->visits; visit < tile->end; visit++) {
        struct piece piece;
        load(tile, visit, &piece);
        piece_paint(&piece, frame, image);
    }
}

const void *tile_view(const struct tile *tile, const struct box *frame)
{
    struct piece newest;
    log_load(tile->log, tile->end[-1].piece, &newest);
    return piece_view(&newest, frame);
}

bool tile_next_run(const struct tile *tile, struct tile_runs *runs)
{
    unsigned rank = tile->log->rank;
    size_t bits = volume(rank, tile->bounds.count);
    runs->index += runs->elements;
    if (runs->index == runs->run_end && !tile->solid) {
        runs->index = bitmap_find(tile->written, bits, runs->index, true);
        runs->run_end = bitmap_find(tile->written, bits, runs->index, false);
    } else if (tile->solid) {
        runs->run_end = bits;
    }
    if (runs->index == bits)
        return false;
    runs->elements = box_of_range(rank, tile->bounds.count, runs->index,
                                  runs->run_end - runs->index, &runs->box);
    for (unsigned d = 0; d < rank; d++)
        runs->box.start[d] += tile->bounds.start[d];
    return true;
}
