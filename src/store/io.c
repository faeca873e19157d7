#include "store/io.h"

#include "host/native.h"

#include <string.h>

bool io_open(struct io *io, struct dataset *dataset)
{
    struct handle *handle = dataset_handle(dataset);
    *io = (struct io){dataset, handle, .metadata = handle_read_alone(handle)};
    copy_coordinates(dataset->layout->rank, io->dims, dataset->dims);
    return workspace_take(&io->workspace, dataset->layout->tile_bytes) ||
           io_check(io, FAIL(bad_value, "out of memory") >= 0);
}

herr_t io_close(struct io *io)
{
    metadata_restore(io->metadata);
    workspace_give_back(&io->workspace);
    close_keeping_errors(h5.H5Sclose, io->file_space);
    close_keeping_errors(h5.H5Sclose, io->memory_space);
    if (io->failed)
        errors_restore(io->errors);
    return io->failed ? -1 : 0;
}

bool io_check(struct io *io, bool success)
{
    if (!success && !io->failed)
        io->errors = errors_save();
    io->failed |= !success;
    return success;
}

static bool shape_memory(struct io *io, unsigned rank, const uint64_t *dims)
{
    if (io->memory_space > 0)
        h5.H5Sclose(io->memory_space);
    return (io->memory_space = h5.H5Screate_simple((int)rank, dims, NULL)) >= 0;
}

static bool select_box(hid_t space, const uint64_t *start, const uint64_t *count)
{
    return h5.H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0;
}

static bool select_in_file(struct io *io, const uint64_t *start, const uint64_t *count)
{
    if (io->file_space <= 0)
        io->file_space = h5.H5Screate_simple((int)io->dataset->layout->rank, io->dims, NULL);
    return select_box(io->file_space, start, count);
}

static void count_write(struct dataset *dataset, uint64_t bytes)
{
    dataset->counters.count[COUNT_WRITES_OUT]++;
    dataset->counters.count[COUNT_BYTES_OUT] += bytes;
}

/* In the memory space that was last shaped. */
static bool transfer(struct io *io, hid_t file_space, void *values, bool writing)
{
    struct dataset *dataset = io->dataset;
    void **below = &io->handle->below;
    hid_t type = dataset->layout->type, dxpl = dataset->file->dxpl;
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    dataset->history.native_cache |= writing ? OURS_CACHED : MAYBE_CACHED;
    dataset->transferring = true;
    herr_t status = writing
                        ? BELOW(io->handle, dataset_cls.write, 1, below, &type, &io->memory_space,
                                &file_space, dxpl, (const void **)&values, NULL)
                        : BELOW(io->handle, dataset_cls.read, 1, below, &type, &io->memory_space,
                                &file_space, dxpl, &values, NULL);
    dataset->transferring = false;
    phase_leave(outer);
    return status >= 0;
}

static bool write_below(struct io *io, hid_t file_space, uint64_t elements, const void *values)
{
    struct dataset *dataset = io->dataset;
    dataset->file->stored = true;
    dataset->file->sieved |= !dataset->layout->chunked;
    count_write(dataset, elements * dataset->layout->element);
    return transfer(io, file_space, (void *)values, true);
}

bool io_write_box(struct io *io, const struct box *box, const void *values)
{
    /* With the same shape in memory, native maps chunks by the box, not element by element. */
    unsigned rank = io->dataset->layout->rank;
    io->runs += dataset_runs(io->dataset, box->count, NULL);
    return io_check(io, select_in_file(io, box->start, box->count) &&
                            shape_memory(io, rank, box->count) &&
                            write_below(io, io->file_space, volume(rank, box->count), values));
}

bool io_write_selection(struct io *io, hid_t selection, uint64_t elements, const void *values)
{
    return io_check(io, selection >= 0 && shape_memory(io, 1, &elements) &&
                            write_below(io, selection, elements, values));
}

bool io_write_chunk(struct io *io, const uint64_t *corner, const void *data, size_t size)
{
    struct dataset *dataset = io->dataset;
    count_write(dataset, dataset->layout->tile_bytes);
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    herr_t status = native_write_chunk(lower_of(io->handle), io->handle->below, dataset->file->dxpl,
                                       corner, size, data);
    phase_leave(outer);
    return io_check(io, status >= 0);
}

void io_fill(const struct layout *layout, const struct box *frame, void *image)
{
    size_t bytes = volume(layout->rank, frame->count) * layout->element;
    if (!layout->fill) {
        memset(image, 0, bytes);
        return;
    }
    memcpy(image, layout->fill, layout->element);
    for (size_t done = layout->element; done < bytes; done *= 2)
        memcpy((char *)image + done, image, min_u64(done, bytes - done));
}

bool io_read_frame(struct io *io, const struct box *frame, void *image)
{
    const struct layout *layout = io->dataset->layout;
    uint64_t count[MAX_RANK];
    for (unsigned d = 0; d < layout->rank; d++)
        count[d] = min_u64(frame->count[d], io->dims[d] - frame->start[d]);
    bool inside = same_coordinates(layout->rank, count, frame->count);
    if (!inside || !layout->predictable)
        io_fill(layout, frame, image);

    return io_check(io, select_in_file(io, frame->start, count) &&
                            shape_memory(io, layout->rank, frame->count) &&
                            (inside || select_box(io->memory_space, no_offset, count)) &&
                            transfer(io, io->file_space, image, false));
}
