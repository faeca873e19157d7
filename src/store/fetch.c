#include "store/fetch.h"

#include "log/tiles.h"
#include "store/io.h"
#include "store/shadow.h"

/* A log, at its first tile that has not been passed. */
struct layer {
    struct tiles tiles;
    struct tile tile;
    bool has_tile;
};

static bool comes_before(unsigned rank, const uint64_t *a, const uint64_t *b)
{
    unsigned d = 0;
    while (d + 1 < rank && a[d] == b[d])
        d++;
    return a[d] < b[d];
}

static struct tile *seek(struct layer *layer, const struct box *box)
{
    unsigned rank = layer->tiles.log->rank;
    while (layer->has_tile && comes_before(rank, layer->tile.box.start, box->start))
        layer->has_tile = tiles_next(&layer->tiles, &layer->tile);
    return layer->has_tile && same_coordinates(rank, layer->tile.box.start, box->start)
               ? &layer->tile
               : NULL;
}

static bool is_wanted(const struct selection *file, const struct box *box)
{
    uint64_t last[MAX_RANK];
    for (unsigned d = 0; d < file->rank; d++)
        last[d] = box->start[d] + box->count[d] - 1;
    return file->form == DENSE || h5.H5Sselect_intersect_block(file->space, box->start, last) != 0;
}

static bool holds_all_wanted(struct tile *tile, const struct selection *file, uint64_t *bitmap)
{
    tile_survey(tile, bitmap);
    for (unsigned d = 0; d < file->rank; d++)
        if (tile->bounds.start[d] > max_u64(file->start[d], tile->box.start[d]) ||
            tile->bounds.start[d] + tile->bounds.count[d] <
                min_u64(file->end[d], tile->box.start[d] + tile->box.count[d]))
            return false;
    return tile->solid && !tile->torn;
}

/* The file is left alone where it can be, since its driver may be what has called. */
static bool compose(struct io *io, struct layer layers[2], const struct selection *file,
                    const struct box *box)
{
    struct tile *tiles[] = {seek(&layers[0], box), seek(&layers[1], box)};
    bool needless = history_is_blank(&io->dataset->history, box);
    for (unsigned d = 0; d < file->rank; d++)
        needless |= box->start[d] >= io->dims[d];
    for (int i = 0; i < 2; i++)
        needless |= tiles[i] && holds_all_wanted(tiles[i], file, io->workspace.bitmap);
    const struct dataset *dataset = io->dataset;
    bool cache_in_use = dataset->transferring && (dataset->layout->chunked ||
                                                  !(dataset->file->restrictions & NO_SIEVE_BUFFER));
    if (needless)
        io_fill(dataset->layout, box, io->workspace.image);
    else if (cache_in_use)
        return io_check(io, FAIL(bad_value, "a filter or a driver cannot read this part yet") >= 0);
    else if (!io_read_frame(io, box, io->workspace.image))
        return false;
    for (int i = 0; i < 2; i++)
        if (tiles[i])
            tile_paint(tiles[i], box, io->workspace.image);
    return true;
}

herr_t fetch_through_logs(const struct request *read, const struct log *older,
                          const struct log *newer)
{
    struct dataset *dataset = read->handle->dataset;
    const struct selection *file = &read->file;
    struct layer layers[2];
    for (int i = 0; i < 2; i++) {
        tiles_open(&layers[i].tiles, i ? newer : older);
        layers[i].has_tile = tiles_next(&layers[i].tiles, &layers[i].tile);
    }
    struct box range, box;
    uint64_t tiles = grid_range(file->rank, file->start, file->end, older->tile, &range);
    copy_coordinates(file->rank, box.count, older->tile);

    struct shadow shadow = shadow_begin(dataset, H5I_INVALID_HID);
    struct io io;
    bool going =
        io_open(&io, dataset) && io_check(&io, handle_extent(io.handle, io.dims, NULL) >= 0);
    for (uint64_t i = 0; going && i < tiles; i++) {
        grid_corner(file->rank, &range, box.count, i, box.start);
        going = !is_wanted(file, &box) ||
                (compose(&io, layers, file, &box) &&
                 io_check(&io, shadow_store(&shadow, &box, io.workspace.image)));
    }
    return shadow_end(&shadow, io_close(&io) >= 0 && shadow_read(&shadow, read));
}
