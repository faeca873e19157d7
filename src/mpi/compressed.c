#include "mpi/compressed.h"

#include "host/dxpl.h"
#include "host/versions.h"
#include "mpi/journal.h"
#include "mpi/replay.h"
#include "store/store.h"

enum {
    ERROR_TEXT_MAX = 1024
};

static int trapped;

static void note_error(void *file, int *code, ...)
{
    bool first = !trapped;
    if (first)
        trapped = *code;
    *code = 0;
    /* Open MPI returns the error regardless, so make the call that HDF5 is about to skip. */
    if (first && !mpi.int_handles)
        mpi.File_set_view(*(void **)file, 0, mpi.byte, mpi.byte, "native", mpi.info_null);
}

/* When MPI-IO fails on one rank only, HDF5 skips a collective call there and the others hang. So
 * between this and the next it is told of no error. */
static mpi_handle trap_errors(struct shared *shared)
{
    mpi_handle previous = 0, trap = 0;
    trapped = 0;
    mpi.File_get_errhandler(shared->mpi_file, &previous);
    if (mpi.File_create_errhandler(note_error, &trap) == 0) {
        mpi.File_set_errhandler(shared->mpi_file, mpi_adopt(trap));
        mpi.Errhandler_free(&trap);
    }
    return mpi_adopt(previous);
}

/* Returns whether there was one, and pushes it. */
static bool untrap_errors(struct shared *shared, mpi_handle previous)
{
    mpi.File_set_errhandler(shared->mpi_file, previous);
    mpi.Errhandler_free(&previous);
    if (trapped) {
        char text[ERROR_TEXT_MAX] = "";
        int length;
        mpi.Error_string(trapped, text, &length);
        FAIL(write_error, "%s", text);
    }
    return trapped;
}

static void write_below(struct shared *shared, struct dataset *dataset, hid_t memory_space,
                        hid_t file_space, const void *values)
{
    struct handle *handle = dataset_handle(dataset);
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    struct internal_call internal = internal_begin();
    /* By default HDF5 would hold every chunk in memory at once, and MPI-IO rewrite the gaps. */
    hid_t dxpl = dxpl_chunk_by_chunk();
    mpi_handle handler = trap_errors(shared);
    bool failed = BELOW(handle, dataset_cls.write, 1, &handle->below, &dataset->layout->type,
                        &memory_space, &file_space, dxpl, &values, NULL) < 0;
    if (untrap_errors(shared, handler) || failed)
        dataset_fail(dataset);
    internal_end(internal);
    h5.H5Pclose(dxpl);
    phase_leave(outer);
}

static void write_part(struct replay *replay)
{
    struct dataset *dataset = replay->dataset;
    const struct layout *layout = dataset->layout;
    unsigned char *packed = replay_packing_room(replay);
    struct io io;
    bool open = io_open(&io, dataset);
    struct box_union selection;
    struct tiles tiles;
    struct tile tile;
    uint64_t elements = 0, shape[MAX_RANK];
    union_begin(&selection, layout->rank, dataset->dims);
    tiles_open(&tiles, &replay->log);
    while (open && tiles_next(&tiles, &tile)) {
        tile_survey(&tile, io.workspace.bitmap);
        elements += store_pack(&io, &tile, &selection, packed + elements * layout->element);
    }
    if (io_close(&io) < 0)
        dataset_fail(dataset);

    unsigned rank = union_shape(&selection, elements, shape);
    hid_t memory_space = h5.H5Screate_simple((int)rank, shape, NULL);
    hid_t file_space = union_finish(&selection);
    dataset->counters.count[COUNT_WRITES_OUT]++;
    dataset->counters.count[COUNT_BYTES_OUT] += elements * layout->element;
    write_below(replay->shared, dataset, memory_space, file_space, packed);
    h5.H5Sclose(memory_space);
    h5.H5Sclose(file_space);
    log_empty(&replay->log);
}

void compressed_write(struct shared *shared, unsigned slot)
{
    struct records records;
    struct replay replay;
    records_open(&records, shared, slot, shared->rank, journal_entry(shared, slot));
    replay_begin(&replay, shared, shared->slot[slot].dataset);
    bool more = records_next(&records);
    do {
        while (more && replay_try(&replay, &records.piece))
            more = records_next(&records);
        write_part(&replay);
    } while (any_rank(shared, more));
    replay_end(&replay);
}
