#include "defer/inherit.h"

#include "base/memory.h"
#include "defer/drain.h"
#include "defer/io.h"
#include "defer/shadow.h"
#include "log/tiles.h"

/* They stay in some list, which is what says that they are pending or have grown. */
static struct link inherited = LIST_EMPTY(inherited), grown = LIST_EMPTY(grown);

static void move(struct link *link, struct link *head)
{
    list_remove(link);
    list_append(head, link);
}

void inherit_everything(void)
{
    LIST_EACH (in_waiting, &waiting_files) {
        struct file *file = OWNER(in_waiting, struct file, in_waiting);
        LIST_EACH (link, &file->grown)
            move(link, &grown);
        LIST_EACH (link, &file->pending) {
            OWNER(link, struct dataset, in_pending)->inherited = true;
            move(link, &inherited);
        }
        list_remove(in_waiting);
    }
}

bool anything_inherited(void)
{
    return !list_empty(&inherited);
}

herr_t inherited_refuse(void)
{
    return FAIL(bad_value, "the parent process has yet to write data that it buffered before the "
                           "fork: call H5Fflush before forking");
}

void inherited_forget(const struct origin *closing)
{
    LIST_EACH (link, &inherited) {
        struct dataset *dataset = OWNER(link, struct dataset, in_pending);
        if (closing && dataset_handle(dataset)->origin != closing)
            continue;
        struct file *file = dataset->file;
        file_fail(file, "(any)", "its buffered data belongs to the parent process");
        file->write_failed = file->close_failed = dataset->damaged = true;
        dataset->inherited = false;
        profile_doubt_extent(dataset);
        drain_discard(dataset);
    }
}

struct reading {
    struct shadow shadow;
    hid_t wanted;
    uint64_t stored_dims[MAX_RANK];
    struct tiles tiles;
    struct tile next;
    bool has_next;
    void *image;
};

static int compare_corners(unsigned rank, const uint64_t *a, const uint64_t *b)
{
    for (unsigned d = 0; d < rank; d++)
        if (a[d] != b[d])
            return a[d] < b[d] ? -1 : 1;
    return 0;
}

static bool is_wanted(const struct reading *reading, unsigned rank, const struct box *tile)
{
    uint64_t last[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        last[d] = tile->start[d] + tile->count[d] - 1;
    return reading->wanted == H5S_ALL ||
           h5.H5Sselect_intersect_block(reading->wanted, tile->start, last) != 0;
}

static bool read_stored(struct reading *reading, const struct box *tile)
{
    struct dataset *dataset = reading->shadow.dataset;
    struct profile *profile = dataset->profile;
    bool blank = profile_is_blank(profile, tile);
    for (unsigned d = 0; d < profile->rank; d++)
        blank |= tile->start[d] >= reading->stored_dims[d];
    if (blank) {
        io_fill(profile, tile, reading->image);
        return true;
    }
    struct io io = io_open(dataset);
    io.dims = reading->stored_dims;
    bool read = io_read_frame(&io, tile, reading->image);
    io_close(&io);
    return read;
}

static bool add_tile(const struct box *tile, void *context)
{
    struct reading *reading = context;
    unsigned rank = reading->shadow.dataset->profile->rank;
    if (!is_wanted(reading, rank, tile))
        return true;
    if (!read_stored(reading, tile))
        return false;
    while (reading->has_next && compare_corners(rank, reading->next.box.start, tile->start) < 0)
        reading->has_next = tiles_next(&reading->tiles, &reading->next);
    if (reading->has_next && same_coordinates(rank, reading->next.box.start, tile->start))
        tile_paint(&reading->next, tile, reading->image);
    return shadow_store(&reading->shadow, tile, reading->image);
}

herr_t inherited_read(const struct write *read, void *buffer)
{
    struct dataset *dataset = read->handle->dataset;
    const struct profile *profile = dataset->profile;
    if (selects_nothing(read->file_space))
        return 0;
    struct selection file;
    if (!locate(profile, read->file_space, &file))
        return inherited_refuse();
    struct box bounds;
    selection_bounds(&file, &bounds);

    struct reading reading = {shadow_begin(dataset), read->file_space,
                              .image = memory_alloc(profile->tile_bytes)};
    tiles_open(&reading.tiles, &dataset->log);
    reading.has_next = tiles_next(&reading.tiles, &reading.next);
    bool done = reading.image && dataset_extent(dataset, reading.stored_dims, NULL) >= 0 &&
                box_each_tile(profile->rank, &bounds, profile->tile, add_tile, &reading) &&
                shadow_read(&reading.shadow, read, buffer);
    memory_free(reading.image);
    return shadow_end(&reading.shadow, done);
}
