/* Operations on datasets that have pending writes. */
#include "scenarios.h"

#include <stdio.h>

static void appends_with_set_extent(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, PRIMED_ROWS);
    sheet_prime(sheet);
    uint64_t before = file->coalesced ? counter(file->id, "writes_out") : 0;
    for (int step = 0; step < 12; step++) {
        sheet_resize(sheet, sheet->rows + 3);
        sheet_write_blocks(sheet, patch_rows(sheet->rows - 3, 2), step);
    }
    if (sheet_defers(sheet))
        EXPECT(counter(file->id, "writes_out") < before + 6, "growth stopped deferral");
    sheet_check_in_turn(sheet);
    file_finish(file);
}

/* Inside H5Dset_extent, HDF5 broadcasts any metadata that is read, so no rank may read more. */
static void set_extent_after_a_lone_reopen(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    for (int rank = 0; rank < file->size; rank++) {
        file_flush(file);
        if (file->rank == rank)
            sheet_drop_cache(sheet);
        sheet_resize(sheet, sheet->rows + CHUNK_ROWS);
        sheet_write_blocks(sheet, patch_rows(sheet->rows - 1, 1), 0);
    }
    file_finish(file);
}

static void shrinking_discards_pending_rows(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_write_blocks(sheet, patch_rows(10, 30), 1);
    file_barrier(file);
    sheet_resize(sheet, CHUNK_ROWS);
    file_barrier(file);
    sheet_resize(sheet, ROWS);
    sheet_check_in_turn(sheet);
    sheet_write_blocks(sheet, patch_rows(14, 4), 0);
    file_finish(file);
}

static void shrinking_cuts_through_a_chunk(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_resize(sheet, 7);
    sheet_drop_cache(sheet); /* natively, the cut chunk waits there, and reads do not see it */
    file_barrier(file);
    sheet_resize(sheet, ROWS);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void copy_holds_pending_data(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape), copy = *sheet;
    sheet_close(sheet);
    MUST(snprintf(copy.name, sizeof copy.name, "copy"));
    MUST(H5Ocopy(file->id, sheet->name, file->id, copy.name, H5P_DEFAULT, H5P_DEFAULT));
    file_barrier(file);
    sheet_check_at(&copy, file->id, "the copy");
    file_finish(file);
}

static void copy_into_another_shared_file(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS), *target = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_close(sheet);
    MUST(H5Ocopy(file->id, "/", target->id, "copy", H5P_DEFAULT, H5P_DEFAULT));
    file_barrier(file);
    hid_t group = MUST(H5Gopen2(target->id, "copy", H5P_DEFAULT));
    sheet_check_at(sheet, group, "the copy");
    MUST(H5Gclose(group));
    file_finish(target);
    file_finish(file);
}

/* The new dataset takes the old one's name, and probably its address and its storage. */
static void deleted_dataset_leaves_nothing_behind(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    sheet_primed(file, shape);
    struct sheet *doomed = sheet_primed(file, shape);
    sheet_close(doomed);
    MUST(H5Ldelete(file->id, doomed->name, H5P_DEFAULT));
    sheet_forget(doomed);
    file_barrier(file);
    struct sheet *heir = sheet_create(file, shape, ROWS);
    sheet_write_blocks(heir, patch_rows(20, 2), 0);
    sheet_check_in_turn(heir);
    file_finish(file);
}

static haddr_t offset_of_the_heir(const char *options, const struct shape *shape)
{
    struct file *file = file_start(options);
    struct sheet *doomed = sheet_primed(file, shape);
    sheet_close(doomed);
    MUST(H5Ldelete(file->id, doomed->name, H5P_DEFAULT));
    sheet_forget(doomed);
    file_barrier(file);
    haddr_t offset = H5Dget_offset(sheet_primed(file, shape)->id);
    file_finish(file);
    return offset;
}

static void deleted_dataset_gives_its_space_back_at_once(const struct shape *shape)
{
    EXPECT(offset_of_the_heir(DEFAULTS, shape) == offset_of_the_heir(NATIVE, shape),
           "the next dataset lies elsewhere than natively");
}

static void unlinked_dataset_lives_until_closed(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    sheet_primed(file, shape);
    struct sheet *doomed = sheet_primed(file, shape);
    MUST(H5Ldelete(file->id, doomed->name, H5P_DEFAULT));
    for (int step = 0; step < 4; step++)
        sheet_write_blocks(doomed, patch_rows(8 + step, 2), 1);
    sheet_check_in_turn(doomed);
    sheet_close(doomed);
    sheet_forget(doomed);
    file_barrier(file);
    sheet_write_blocks(sheet_create(file, shape, ROWS), patch_rows(20, 2), 0);
    file_finish(file);
}

static void renamed_dataset_keeps_pending_data(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    sheet_close(sheet);
    MUST(H5Lmove(file->id, sheet->name, file->id, "moved", H5P_DEFAULT, H5P_DEFAULT));
    MUST(snprintf(sheet->name, sizeof sheet->name, "moved"));
    sheet_check_at(sheet, file->id, "under the new name");
    file_finish(file);
}

static void ranks_open_and_close_in_different_orders(const struct shape *shape)
{
    enum {
        SHEETS = 5
    };
    struct file *file = file_start(DEFAULTS);
    for (int i = 0; i < SHEETS; i++)
        sheet_write_blocks(sheet_create(file, shape, ROWS), patch_rows(0, ROWS), 0);
    file_close_sheets(file);
    file_flush(file);
    for (int i = 0; i < SHEETS; i++)
        sheet_open(file->sheets[(i + 2 * file->rank) % SHEETS], file->id);
    for (int i = 0; i < SHEETS; i++)
        sheet_prime(file->sheets[i]);
    for (int i = 0; i < 3; i++)
        sheet_close(file->sheets[(i + file->rank) % SHEETS]);
    file_flush(file);
    file_finish(file);
}

/* Enough dirty metadata makes HDF5 run a collective of its own, which all ranks must reach. */
static void metadata_sync_points_between_writes(const struct shape *shape)
{
    static const char text[8192];
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    hid_t space = MUST(H5Screate_simple(1, &(hsize_t){sizeof text}, NULL));
    for (int i = 0; i < 40; i++) {
        char name[16];
        MUST(snprintf(name, sizeof name, "note%d", i));
        hid_t note =
            MUST(H5Acreate2(sheet->id, name, H5T_NATIVE_CHAR, space, H5P_DEFAULT, H5P_DEFAULT));
        MUST(H5Awrite(note, H5T_NATIVE_CHAR, text));
        MUST(H5Aclose(note));
        if (file->rank == i % file->size)
            sheet_check_patch(sheet, patch_rows(0, 2), H5P_DEFAULT, "between attributes");
        sheet_write_blocks(sheet, patch_rows(CHUNK_ROWS + i % 8, 1), i);
    }
    MUST(H5Sclose(space));
    file_finish(file);
}

const struct scenario object_scenarios[] = {
    SCENARIO(appends_with_set_extent, RESIZABLE),
    SCENARIO(set_extent_after_a_lone_reopen, RESIZABLE),
    SCENARIO(shrinking_discards_pending_rows, RESIZABLE),
    SCENARIO(shrinking_cuts_through_a_chunk, LAYOUT(CHUNKED)),
    SCENARIO(copy_holds_pending_data, EVERY_SHAPE),
    SCENARIO(copy_into_another_shared_file, EVERY_SHAPE),
    SCENARIO(deleted_dataset_leaves_nothing_behind, EVERY_SHAPE),
    SCENARIO(deleted_dataset_gives_its_space_back_at_once, ONCE),
    SCENARIO(unlinked_dataset_lives_until_closed, EVERY_SHAPE),
    SCENARIO(renamed_dataset_keeps_pending_data, ONCE),
    SCENARIO(ranks_open_and_close_in_different_orders, EVERY_SHAPE),
    SCENARIO(metadata_sync_points_between_writes, EVERY_SHAPE),
    {0},
};
