#include "defer/io.h"

#include "defer/errand.h"
#include "defer/reports.h"
#include "host/versions.h"

#include <string.h>

struct io io_open(struct dataset *dataset)
{
    return (struct io){dataset, H5I_INVALID_HID, H5I_INVALID_HID,
                       handle_read_alone(dataset_handle(dataset)), dataset->profile->dims};
}

void io_close(struct io *io)
{
    metadata_restore(io->metadata);
    if (io->file_space >= 0)
        h5.H5Sclose(io->file_space);
    if (io->memory_space >= 0)
        h5.H5Sclose(io->memory_space);
}

static bool succeeded(struct io *io, bool success)
{
    if (!success)
        dataset_fail(io->dataset);
    return success;
}

static bool shape_memory(struct io *io, unsigned rank, const uint64_t *dims)
{
    if (io->memory_space >= 0)
        h5.H5Sclose(io->memory_space);
    return (io->memory_space = h5.H5Screate_simple((int)rank, dims, NULL)) >= 0;
}

static bool select_box(hid_t space, const uint64_t *start, const uint64_t *count)
{
    return h5.H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0;
}

static bool select_in_file(struct io *io, const uint64_t *start, const uint64_t *count)
{
    const struct profile *profile = io->dataset->profile;
    if (io->file_space < 0)
        io->file_space = h5.H5Screate_simple((int)profile->rank, io->dims, NULL);
    return io->file_space >= 0 && select_box(io->file_space, start, count);
}

static void count_write(struct dataset *dataset, uint64_t bytes)
{
    dataset->counters.count[COUNT_WRITES_OUT]++;
    dataset->counters.count[COUNT_BYTES_OUT] += bytes;
}

static bool write_below(struct io *io, hid_t file_space, uint64_t elements, const void *values)
{
    struct dataset *dataset = io->dataset;
    struct handle *handle = dataset_handle(dataset);
    hid_t type = dataset->profile->type, memory_space = io->memory_space;
    dataset->cached_below = dataset->emitted = dataset->file->emitted = true;
    dataset->file->sieved |= !dataset->profile->chunked;
    count_write(dataset, elements * dataset->profile->element);
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    herr_t status = BELOW(lower_of(handle), dataset_cls.write, 1, &handle->below, &type,
                          &memory_space, &file_space, dataset->file->dxpl, &values, NULL);
    phase_leave(outer);
    return status >= 0;
}

bool io_write_box(struct io *io, const struct box *box, const void *values)
{
    /* With the same shape in memory, native maps chunks by the box, not element by element. */
    unsigned rank = io->dataset->profile->rank;
    io->runs += profile_runs(io->dataset->profile, box->count, NULL);
    return succeeded(io, select_in_file(io, box->start, box->count) &&
                             shape_memory(io, rank, box->count) &&
                             write_below(io, io->file_space, volume(rank, box->count), values));
}

bool io_write_selection(struct io *io, hid_t selection, uint64_t elements, const void *values)
{
    bool written = succeeded(io, selection >= 0 && shape_memory(io, 1, &elements) &&
                                     write_below(io, selection, elements, values));
    if (selection >= 0)
        h5.H5Sclose(selection);
    return written;
}

bool io_write_chunk(struct io *io, const uint64_t *corner, const void *data, size_t size,
                    uint32_t filter_mask)
{
    struct dataset *dataset = io->dataset;
    const struct handle *handle = dataset_handle(dataset);
    union chunk_write_args chunk = chunk_write_args(corner, filter_mask, size, data);
    H5VL_optional_args_t args = {H5VL_NATIVE_DATASET_CHUNK_WRITE, &chunk};
    count_write(dataset, dataset->profile->tile_bytes);
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    herr_t status = BELOW(lower_of(handle), dataset_cls.optional, handle->below, &args,
                          dataset->file->dxpl, NULL);
    phase_leave(outer);
    return succeeded(io, status >= 0);
}

void io_fill(const struct profile *profile, const struct box *frame, void *image)
{
    size_t bytes = volume(profile->rank, frame->count) * profile->element;
    if (!profile->fill) {
        memset(image, 0, bytes);
        return;
    }
    memcpy(image, profile->fill, profile->element);
    for (size_t done = profile->element; done < bytes; done *= 2)
        memcpy((char *)image + done, image, min_u64(done, bytes - done));
}

bool io_read_frame(struct io *io, const struct box *frame, void *image)
{
    static const uint64_t origin[MAX_RANK];
    struct dataset *dataset = io->dataset;
    struct handle *handle = dataset_handle(dataset);
    struct profile *profile = dataset->profile;
    uint64_t count[MAX_RANK];
    for (unsigned d = 0; d < profile->rank; d++)
        count[d] = min_u64(frame->count[d], io->dims[d] - frame->start[d]);
    bool inside = same_coordinates(profile->rank, count, frame->count);
    if (!inside || !profile->predictable)
        io_fill(profile, frame, image);

    dataset->cached_below = true;
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    bool read = select_in_file(io, frame->start, count) &&
                shape_memory(io, profile->rank, frame->count) &&
                (inside || select_box(io->memory_space, origin, count)) &&
                BELOW(lower_of(handle), dataset_cls.read, 1, &handle->below, &profile->type,
                      &io->memory_space, &io->file_space, dataset->file->dxpl, &image, NULL) >= 0;
    phase_leave(outer);
    return succeeded(io, read);
}

void io_open_index(struct dataset *dataset)
{
    struct handle *handle = dataset_handle(dataset);
    struct profile *profile = dataset->profile;
    struct errand errand = errand_begin();
    hid_t nothing = h5.H5Screate_simple((int)profile->rank, profile->dims, NULL);
    h5.H5Sselect_none(nothing);
    BELOW(lower_of(handle), dataset_cls.read, 1, &handle->below, &profile->type, &nothing, &nothing,
          *h5.default_dxpl, &(void *){NULL}, NULL);
    h5.H5Sclose(nothing);
    errand_end(errand);
}

uint64_t io_stored_size(const struct dataset *dataset, const uint64_t *corner)
{
    hsize_t size = 0;
    H5VL_native_dataset_get_chunk_storage_size_t query = {corner, &size};
    return dataset_ask(dataset_handle(dataset), H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE, &query)
               ? size
               : 0;
}

int64_t io_read_stored(const struct dataset *dataset, const uint64_t *corner, void *data,
                       size_t capacity)
{
    struct chunk_read_args chunk = {corner, 0, data, &capacity};
    return dataset_ask(dataset_handle(dataset), H5VL_NATIVE_DATASET_CHUNK_READ, &chunk)
               ? (int64_t)chunk.filters
               : -1;
}
