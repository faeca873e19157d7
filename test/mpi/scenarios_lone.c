/* One rank makes a call that the others do not. It must neither wait for them nor see old data. */
#include "scenarios.h"

#include "lone.h"

#include <inttypes.h>

static uint64_t answer_of(const struct lone_call *call, const char *options,
                          const struct shape *shape)
{
    struct file *file = file_start(options);
    lone_prepare(file);
    struct sheet *sheet = sheet_primed(file, shape);
    uint64_t answer = file->rank == file->size - 1 ? call->make(sheet) : 0;
    file_barrier(file);
    file_finish(file);
    return answer;
}

static void every_lone_call_gives_natives_answer(const struct shape *shape)
{
    /* Conversion and fields make no difference to these. */
    bool skipped = shape->element != PLAIN;
    for (size_t i = 0; i < COUNT_OF(lone_calls) && !skipped; i++) {
        const struct lone_call *call = &lone_calls[i];
        if ((call->needs & CHUNKS && shape->layout == CONTIGUOUS) ||
            (call->needs & STORED_CHUNKS && relaxed_by_default))
            continue;
        case_begin("%s:%s", call->name, shape->name);
        uint64_t natively = answer_of(call, NATIVE, shape), ours = answer_of(call, DEFAULTS, shape);
        EXPECT(ours == natively, "the answer is %" PRIu64 ", and natively %" PRIu64, ours,
               natively);
    }
}

static void relaxed_says_to_flush_before_asking_about_chunks(const struct shape *shape)
{
    struct file *file = file_start("mpi=relaxed");
    struct sheet *sheet = sheet_primed(file, shape);
    hsize_t size = 0;
    errors_expected(true);
    herr_t status = H5Dget_chunk_info_by_coord(sheet->id, (hsize_t[2]){0}, NULL, NULL, &size);
    errors_expected(false);
    EXPECT((status < 0) == (file->coalesced && file->size > 1), "the status is %d", status);
    file_flush(file);
    MUST(H5Dget_chunk_info_by_coord(sheet->id, (hsize_t[2]){0}, NULL, NULL, &size));
    EXPECT(size > 0, "the chunk is empty");
    file_finish(file);
}

static void direct_chunk_writes_work(const struct shape *shape)
{
    if (shape->flat || shape->element != PLAIN)
        return;
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    static int chunk[CHUNK_ROWS * 40];
    bool hidden = file->relaxed && file->size > 1;
    errors_expected(hidden);
    herr_t status = H5Dwrite_chunk(sheet->id, H5P_DEFAULT, 3, (hsize_t[2]){0}, sizeof chunk, chunk);
    errors_expected(false);
    EXPECT((status < 0) == hidden, "the status is %d", status);
    for (size_t i = 0; i < COUNT_OF(chunk) && !hidden; i++)
        sheet->model[i / 40 * COLUMNS + i % 40] = 0;
    file_finish(file);
}

static struct sheet *reopened_with_collective_metadata(const char *options,
                                                       const struct shape *shape, bool latest)
{
    struct file *file = file_prepare(MPI_COMM_WORLD, options);
    MUST(H5Pset_all_coll_metadata_ops(file->access, true));
    if (latest)
        MUST(H5Pset_libver_bounds(file->access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    struct sheet *sheet = sheet_primed(file_create(file), shape);
    file_reopen(file);
    return sheet;
}

/* Natively the collective write has every rank load the chunk index, also again after a flush. */
static void lone_read_after_a_write_under_collective_metadata(const struct shape *shape)
{
    for (int latest = 0; latest < 2; latest++) {
        struct sheet *sheet = reopened_with_collective_metadata(DEFAULTS, shape, latest);
        struct file *file = sheet->file;
        for (int reader = 0; reader < file->size; reader++) {
            sheet_drop_cache(sheet);
            for (int row = 0; row < 6; row++)
                sheet_write_blocks(sheet, patch_rows(20 + row, 1), reader);
            file_barrier(file);
            if (file->rank == reader)
                sheet_check(sheet, "a lone read");
            file_flush(file);
        }
        file_finish(file);
    }
}

/* The flush leaves HDF5 ready to broadcast the index again, and only one rank has it to write. */
static void uneven_drain_under_collective_metadata(const struct shape *shape)
{
    struct sheet *sheet = reopened_with_collective_metadata("mpi=relaxed", shape, true);
    struct file *file = sheet->file;
    for (int round = 0; round < 3; round++) {
        for (int row = 0; row < 6; row++)
            sheet_write(sheet, plan_blocks(patch_rows(20 + row, 1), file->size, round),
                        round == 1 ? H5P_DEFAULT : file->collective);
        file_flush(file);
        sheet_drop_cache(sheet);
    }
    file_finish(file);
}

const struct scenario lone_scenarios[] = {
    SCENARIO(every_lone_call_gives_natives_answer, EVERY_SHAPE),
    SCENARIO(relaxed_says_to_flush_before_asking_about_chunks, LAYOUT(COMPRESSED)),
    SCENARIO(direct_chunk_writes_work, RESIZABLE),
    SCENARIO(lone_read_after_a_write_under_collective_metadata, EVERY_SHAPE),
    SCENARIO(uneven_drain_under_collective_metadata, LAYOUT(CHUNKED)),
    {0},
};
