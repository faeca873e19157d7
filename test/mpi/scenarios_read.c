/* Reads of data that other ranks have not written to the file yet. */
#include "scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void lone_read_sees_other_ranks(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_check_in_turn(sheet);
    sheet_drop_cache(sheet);
    sheet_write(sheet, plan_interleaved(patch_rows(10, 20), file->size, 1), file->collective);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

/* The first read may leave chunks in HDF5's cache that lack the pending data. */
static void lone_read_before_and_after_a_flush(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    sheet_write_blocks(sheet, patch_rows(0, ROWS), 1);
    file_flush(file);
    sheet_prime(sheet);
    sheet_check_in_turn(sheet);
    file_flush(file);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

/* The read caches a chunk that has pending data elsewhere. */
static void read_beside_pending_data_leaves_no_stale_chunk(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_check_patch(sheet, patch_rows(CHUNK_ROWS - 1, 1), H5P_DEFAULT, "beside pending rows");
    file_flush(file);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void all_ranks_read_scattered_parts_at_once(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    struct patch patch = {.rows = {1, 7, 3}, .columns = {file->rank, 18, 5}};
    sheet_check_patch(sheet, patch, H5P_DEFAULT, "a strided read");
    sheet->spread_memory = patch.as_points = true;
    sheet_check_patch(sheet, patch, H5P_DEFAULT, "a read of points");
    sheet_check_patch(sheet, patch_rows(40, 2), H5P_DEFAULT, "a read beside the pending rows");
    file_finish(file);
}

static void collective_read_sees_other_ranks(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    struct plan plan = plan_only(patch_rows(0, ROWS), file->size - 1);
    sheet_check_patch(sheet, plan.part[file->rank], file->collective, "a read with empty ranks");
    sheet_drop_cache(sheet);
    sheet_write_blocks(sheet, patch_rows(3, 4), 1);
    plan = plan_blocks(patch_rows(0, ROWS), file->size, 0);
    sheet_check_patch(sheet, plan.part[file->rank], file->collective, "a collective read");
    file_finish(file);
}

static void lone_rank_opens_reads_and_closes(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_close(sheet);
    if (file->rank == file->size - 1)
        sheet_check_at(sheet, file->id, "a lone open");
    sheet_open(sheet, file->id);
    sheet_write_blocks(sheet, patch_rows(5, 2), 1);
    file_finish(file);
}

static void write_other_rows(struct sheet *sheet)
{
    sheet_write_blocks(sheet, patch_rows(32, 4), 0);
}

static void flush(struct sheet *sheet)
{
    file_flush(sheet->file);
}

static void create_another(struct sheet *sheet)
{
    sheet_create(sheet->file, &sheet->shape, ROWS);
}

static void close_and_reopen(struct sheet *sheet)
{
    file_reopen(sheet->file);
}

static void lone_read_after_others_entered_next_call(const struct shape *shape)
{
    void (*const calls[])(struct sheet *) = {write_other_rows, flush, create_another,
                                             close_and_reopen};
    struct file *file = file_start(DEFAULTS);
    for (int i = 0; i < (int)COUNT_OF(calls); i++) {
        struct sheet *sheet = sheet_primed(file, shape);
        if (file->rank == i % file->size) {
            sleep_ms(2);
            sheet_check(sheet, "a late read");
        }
        calls[i](sheet);
    }
    file_finish(file);
}

/* A one-sided read must not depend on its target calling MPI, as a native read does not. */
static void lone_read_while_others_stay_outside_mpi(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    char marker[64];
    MUST(snprintf(marker, sizeof marker, "%s.read", file->path));
    if (file->rank == 0) {
        sleep_ms(2);
        sheet_check(sheet, "a lone read");
        MUST(link(file->path, marker));
    }
    for (int waited = 0; access(marker, F_OK) != 0 && waited < 5000; waited++)
        sleep_ms(1);
    EXPECT(access(marker, F_OK) == 0, "the reader waited for this rank to call MPI");
    file_finish(file);
}

static void transform_of_a_read_stays_out_of_pending_writes(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    int *values = allocate((size_t)ROWS * COLUMNS, sizeof *values);
    hid_t transfer = MUST(H5Pcopy(file->collective));
    MUST(H5Pset_data_transform(transfer, "x+100"));
    for (int round = 0; round < 2; round++) {
        MUST(H5Pset_dxpl_mpio(transfer, round ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
        MUST(H5Dread(sheet->id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, values));
        for (int i = 0; i < ROWS * COLUMNS; i++)
            EXPECT(values[i] == sheet->model[i] + 100, "element %d is %d, not %d", i, values[i],
                   sheet->model[i] + 100);
    }
    MUST(H5Pclose(transfer));
    free(values);
    file_finish(file);
}

static void lone_read_of_one_field(const struct shape *shape)
{
    struct shape compound = {"fields", shape->layout, FIELDS, shape->flat};
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, &compound);
    double *values = allocate((size_t)ROWS * COLUMNS, sizeof *values);
    hid_t type = MUST(H5Tcreate(H5T_COMPOUND, sizeof *values));
    MUST(H5Tinsert(type, "y", 0, H5T_NATIVE_DOUBLE));
    if (file->rank == 0) {
        MUST(H5Dread(sheet->id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        for (int i = 0; i < ROWS * COLUMNS; i++)
            EXPECT(values[i] == sheet->model[3 * i + 1], "element %d is %g", i, values[i]);
    }
    MUST(H5Tclose(type));
    free(values);
    file_finish(file);
}

static void lone_read_of_several_datasets(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *first = sheet_primed(file, shape), *second = sheet_primed(file, &shapes[3]);
    size_t cells = (size_t)ROWS * COLUMNS;
    int *values = allocate(2 * cells, sizeof *values);
    hid_t all[] = {H5S_ALL, H5S_ALL};
    sheet_write_blocks(second, patch_rows(2, 20), 1);
    file_barrier(file);
    if (file->rank == 0) {
        MUST(H5Dread_multi(2, (hid_t[]){first->id, second->id},
                           (hid_t[]){H5T_NATIVE_INT, H5T_NATIVE_INT}, all, all, H5P_DEFAULT,
                           (void *[]){values, values + cells}));
        EXPECT(memcmp(values, first->model, cells * sizeof *values) == 0, "the first differs");
        EXPECT(memcmp(values + cells, second->model, cells * sizeof *values) == 0,
               "the second differs");
    }
    free(values);
    file_finish(file);
}

const struct scenario read_scenarios[] = {
    SCENARIO(lone_read_sees_other_ranks, EVERY_SHAPE),
    SCENARIO(lone_read_before_and_after_a_flush, EVERY_SHAPE),
    SCENARIO(read_beside_pending_data_leaves_no_stale_chunk, RESIZABLE),
    SCENARIO(all_ranks_read_scattered_parts_at_once, EVERY_SHAPE),
    SCENARIO(collective_read_sees_other_ranks, EVERY_SHAPE),
    SCENARIO(lone_rank_opens_reads_and_closes, EVERY_SHAPE),
    SCENARIO(lone_read_after_others_entered_next_call, EVERY_SHAPE),
    SCENARIO(lone_read_while_others_stay_outside_mpi, ONCE),
    SCENARIO(transform_of_a_read_stays_out_of_pending_writes, ONCE),
    SCENARIO(lone_read_of_one_field, ONCE),
    SCENARIO(lone_read_of_several_datasets, ONCE),
    {0},
};
