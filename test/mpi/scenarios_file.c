/* Communicators, several files and handles, and the ways in which a file is closed. */
#include "scenarios.h"

static void exercise(struct sheet *sheet, int rounds)
{
    for (int round = 1; round <= rounds; round++)
        sheet_write_blocks(sheet, patch_rows(2 * (hsize_t)round, 4), round);
    sheet_check_in_turn(sheet);
}

/* The halves do different work, number their ranks backwards and free the communicator early. */
static void files_on_sub_communicators(const struct shape *shape)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
    struct file *file = file_create(file_prepare(half, DEFAULTS));
    MPI_Comm_free(&half);
    exercise(sheet_primed(file, shape), 2 + 3 * (world_rank % 2));
    if (world_rank % 2)
        file_flush(file);
    file_finish(file);
}

static void one_rank_stays_out_of_the_file(const struct shape *shape)
{
    MPI_Comm rest;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank == 0 ? MPI_UNDEFINED : 0, 0, &rest);
    if (rest == MPI_COMM_NULL)
        return;
    struct file *file = file_create(file_prepare(rest, DEFAULTS));
    exercise(sheet_primed(file, shape), 3);
    file_finish(file);
    MPI_Comm_free(&rest);
}

static void several_files_at_once(const struct shape *shape)
{
    struct file *files[] = {file_start(DEFAULTS), file_start(DEFAULTS),
                            file_create(file_prepare(MPI_COMM_SELF, DEFAULTS))};
    for (int i = 0; i < 3; i++)
        sheet_primed(files[i], shape);
    for (int step = 0; step < 9; step++)
        sheet_write_blocks(files[step % 3]->sheets[0], patch_rows(step, 5), step);
    if (world_rank == 0)
        file_flush(files[2]);
    file_finish(files[0]);
    exercise(files[1]->sheets[0], 2);
    file_finish(files[2]);
    file_finish(files[1]);
}

static void atomic_mode(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    MUST(H5Fset_mpi_atomicity(file->id, true));
    exercise(sheet, 3);
    if (shape->layout != COMPRESSED)
        sheet_write_alone(sheet, patch_rows(1, 6), 0);
    sheet_check_in_turn(sheet);
    MUST(H5Fset_mpi_atomicity(file->id, false));
    sheet_primed(file, shape);
    file_finish(file);
}

static void second_handle_from_reopen(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    hid_t again = MUST(H5Freopen(file->id));
    sheet_check_at(sheet, again, "through H5Freopen");
    sheet_close(sheet);
    sheet_open(sheet, again);
    exercise(sheet, 3);
    sheet_close(sheet);
    MUST(H5Fclose(again));
    sheet_check_at(sheet, file->id, "after closing the second handle");
    file_finish(file);
}

static void lone_rank_takes_and_closes_a_file_id(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    if (file->rank == 0)
        MUST(H5Fclose(MUST(H5Iget_file_id(sheet->id))));
    exercise(sheet, 2);
    file_finish(file);
}

static void flush_puts_everything_in_the_file(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    MUST(H5Fflush(sheet->id, H5F_SCOPE_GLOBAL));
    file_barrier(file);
    file_verify(file);
    file_finish(file);
}

static struct sheet *primed_with_close_degree(const struct shape *shape, H5F_close_degree_t degree)
{
    struct file *file = file_prepare(MPI_COMM_WORLD, DEFAULTS);
    MUST(H5Pset_fclose_degree(file->access, degree));
    return sheet_primed(file_create(file), shape);
}

static void default_close_refuses_open_datasets(const struct shape *shape)
{
    struct sheet *sheet = primed_with_close_degree(shape, H5F_CLOSE_DEFAULT);
    errors_expected(true);
    EXPECT(H5Fclose(sheet->file->id) < 0, "the file closed");
    errors_expected(false);
    exercise(sheet, 2);
    file_finish(sheet->file);
}

static void weak_close_with_datasets_open(const struct shape *shape)
{
    struct sheet *sheet = primed_with_close_degree(shape, H5F_CLOSE_WEAK);
    MUST(H5Fclose(sheet->file->id));
    exercise(sheet, 4);
    file_finish(sheet->file);
}

static void strong_close_with_datasets_open(const struct shape *shape)
{
    struct sheet *sheet = primed_with_close_degree(shape, H5F_CLOSE_STRONG);
    struct file *file = sheet->file;
    struct sheet *other = sheet_primed(file, shape);
    if (file->rank == 0)
        sheet_close(other);
    MUST(H5Fclose(file->id));
    EXPECT(H5Iis_valid(sheet->id) == 0, "the dataset outlived the file");
    file_finish(file);
}

static void collective_metadata(const struct shape *shape)
{
    struct file *file = file_prepare(MPI_COMM_WORLD, DEFAULTS);
    MUST(H5Pset_all_coll_metadata_ops(file->access, true));
    MUST(H5Pset_coll_metadata_write(file->access, true));
    MUST(H5Pset_libver_bounds(file->access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    struct sheet *sheet = sheet_primed(file_create(file), shape);
    file_reopen(file);
    sheet_prime(sheet);
    exercise(sheet, 3);
    file_finish(file);
}

/* In this mode every read of metadata is a broadcast, which a lone rank must not cause. */
static void lone_access_under_collective_metadata(const struct shape *shape)
{
    for (int relaxed = 0; relaxed < 2; relaxed++) {
        struct file *file = file_prepare(MPI_COMM_WORLD, relaxed ? "mpi=relaxed" : DEFAULTS);
        MUST(H5Pset_all_coll_metadata_ops(file->access, true));
        struct sheet *sheet = sheet_primed(file_create(file), shape);
        file_reopen(file);
        file_flush(file);
        if (file->rank == file->size - 1)
            sheet_check(sheet, "a lone read");
        for (int row = 0; row < 4; row++)
            sheet_write_alone(sheet, patch_rows(row, 1), file->size - 1);
        file_flush(file);
        file_barrier(file);
        sheet_prime(sheet);
        file_finish(file);
    }
}

static void private_writes_under_collective_metadata(const struct shape *shape)
{
    struct file *file = file_prepare(MPI_COMM_WORLD, DEFAULTS);
    MUST(H5Pset_all_coll_metadata_ops(file->access, true));
    struct sheet *sheet = sheet_create(file_create(file), shape, ROWS);
    file_reopen(file);
    file_flush(file);
    struct file *own = file_create(file_prepare(MPI_COMM_SELF, DEFAULTS));
    if (file->rank == file->size - 1)
        sheet_primed(own, shape);
    sheet_write(sheet, plan_blocks(patch_rows(0, 2), file->size, 0), H5P_DEFAULT);
    sheet_check_in_turn(sheet);
    file_finish(own);
    file_finish(file);
}

const struct scenario file_scenarios[] = {
    SCENARIO(files_on_sub_communicators, EVERY_SHAPE),
    SCENARIO(one_rank_stays_out_of_the_file, ONCE),
    SCENARIO(several_files_at_once, EVERY_SHAPE),
    SCENARIO(atomic_mode, EVERY_SHAPE),
    SCENARIO(second_handle_from_reopen, EVERY_SHAPE),
    SCENARIO(lone_rank_takes_and_closes_a_file_id, ONCE),
    SCENARIO(flush_puts_everything_in_the_file, EVERY_SHAPE),
    SCENARIO(default_close_refuses_open_datasets, EVERY_SHAPE),
    SCENARIO(weak_close_with_datasets_open, EVERY_SHAPE),
    SCENARIO(strong_close_with_datasets_open, EVERY_SHAPE),
    SCENARIO(collective_metadata, EVERY_SHAPE),
    SCENARIO(lone_access_under_collective_metadata, UNFILTERED),
    SCENARIO(private_writes_under_collective_metadata, ONCE),
    {0},
};
