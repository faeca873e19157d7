/* Every way to look at a dataset with pending writes shows what native HDF5 would. */
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

SUITE(observers, with_pending);

Test(observers, a_read)
{
    int values[3];
    MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, run_in(dataset, 700, 3), H5P_DEFAULT, values));
    EQUAL(values[2], 703);
}

Test(observers, a_multi_dataset_read)
{
    hid_t ids[] = {create_contiguous(file, "e"), dataset}, all[] = {H5S_ALL, H5S_ALL};
    int first[LENGTH], second[LENGTH];
    fill_in_pieces(ids[0], 2);
    MUST(H5Dread_multi(2, ids, (hid_t[]){H5T_NATIVE_INT, H5T_NATIVE_INT}, all, all, H5P_DEFAULT,
                       (void *[]){first, second}));
    EQUAL(first[LENGTH - 1], LENGTH + 1);
    EQUAL(second[LENGTH - 1], LENGTH);
}

Test(observers, a_second_handle_sees_the_data_and_the_extent)
{
    hid_t second = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    append(dataset, PIECE, 1);
    EQUAL(length_of(second), LENGTH + PIECE);
    expect_run(second, 0, LENGTH + PIECE, 1);
}

Test(observers, the_file_opened_twice)
{
    expect_by_name(open_file("a.h5", H5F_ACC_RDONLY), "d", 1);
}

Test(observers, the_file_opened_twice_with_other_options)
{
    hid_t second = MUST(H5Fopen("./a.h5", H5F_ACC_RDWR, access_list("budget=1MiB")));
    MUST(write_run(MUST(H5Dopen2(second, "d", H5P_DEFAULT)), 500, 10, 9));
    expect_run(dataset, 500, 10, 9);
    expect_run(dataset, 510, 10, 1);
}

Test(observers, a_reopened_file)
{
    expect_by_name(MUST(H5Freopen(file)), "d", 1);
}

Test(observers, hard_and_soft_links)
{
    MUST(H5Lcreate_hard(file, "d", file, "hard", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lcreate_soft("/d", file, "soft", H5P_DEFAULT, H5P_DEFAULT));
    expect_by_name(file, "hard", 1);
    MUST(write_run(dataset, 0, LENGTH, 2));
    expect_by_name(file, "soft", 2);
}

Test(observers, an_external_link)
{
    hid_t other = create_file("b.h5", access_list(""));
    MUST(H5Lcreate_external("a.h5", "/d", other, "link", H5P_DEFAULT, H5P_DEFAULT));
    expect_by_name(other, "link", 1);
}

Test(observers, a_mount_and_a_global_flush_through_its_parent)
{
    hid_t parent = create_file("b.h5", access_list(""));
    MUST(H5Gclose(MUST(H5Gcreate2(parent, "m", DEFAULTS))));
    MUST(H5Fmount(parent, "m", file, H5P_DEFAULT));
    hid_t mounted = MUST(H5Dopen2(parent, "m/d", H5P_DEFAULT));
    fill_in_pieces(mounted, 2);
    MUST(H5Fflush(parent, H5F_SCOPE_GLOBAL));
    expect_on_disk("a.h5", "d", 2);
    MUST(write_run(dataset, 9, 9, 3));
    expect_run(mounted, 9, 9, 3);
    MUST(H5Funmount(parent, "m"));
}

Test(observers, a_token)
{
    H5O_info2_t info;
    MUST(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
    expect_run(MUST(H5Oopen_by_token(file, info.token)), 0, LENGTH, 1);
}

Test(observers, old_and_new_references)
{
    H5R_ref_t reference;
    hobj_ref_t address;
    MUST(H5Rcreate_object(file, "d", H5P_DEFAULT, &reference));
    MUST(H5Rcreate(&address, file, "d", H5R_OBJECT, -1));
    expect_run(MUST(H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT)), 0, LENGTH, 1);
    MUST(write_run(dataset, 9, 9, 3));
    expect_run(MUST(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &address)), 9, 9, 3);
    MUST(H5Rdestroy(&reference));
}

static hid_t create_view(hid_t location, const char *source_file)
{
    hid_t space = MUST(H5Screate_simple(1, DIMS(LENGTH), DIMS(H5S_UNLIMITED)));
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(0), NULL, DIMS(1), DIMS(H5S_UNLIMITED)));
    MUST(H5Pset_virtual(dcpl, space, source_file, "/d", space));
    return MUST(
        H5Dcreate2(location, "view", H5T_NATIVE_INT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
}

Test(observers, a_virtual_dataset_in_another_file)
{
    int values[LENGTH];
    hid_t view = create_view(create_file("b.h5", access_list("")), "a.h5");
    MUST(H5Dread(view, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    EQUAL(values[LENGTH - 1], LENGTH);
}

Test(observers, the_extent_of_a_virtual_dataset)
{
    hid_t view = create_view(file, ".");
    for (int i = 0; i < 8; i++)
        append(dataset, PIECE, 1);
    EQUAL(length_of(view), LENGTH + 8 * PIECE);
}

Test(observers, a_write_through_a_virtual_dataset_comes_after_the_pending_ones)
{
    hid_t space = run_in(dataset, 600, 4);
    MUST(H5Dwrite(create_view(file, "."), H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT,
                  ramp(609, 4)));
    expect_run(dataset, 600, 4, 9);
}

Test(observers, a_copy_to_another_file)
{
    hid_t other = create_file("b.h5", access_list(""));
    append(dataset, PIECE, 1);
    MUST(H5Ocopy(file, "d", other, "copy", H5P_DEFAULT, H5P_DEFAULT));
    MUST(write_run(dataset, 0, PIECE, 2));
    expect_run(MUST(H5Dopen2(other, "copy", H5P_DEFAULT)), 0, LENGTH + PIECE, 1);
}

Test(observers, a_copy_does_not_miss_what_the_drain_left_in_the_sieve_buffer)
{
    hid_t id = create_contiguous(file, "e");
    for (int start = 0; start < LENGTH; start += PIECE) {
        MUST(write_run(id, start, PIECE, 2));
        MUST(H5Dclose(id));
        id = MUST(H5Dopen2(file, "e", H5P_DEFAULT));
    }
    MUST(H5Ocopy(file, "e", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Dclose(id));
    expect_by_name(file, "copy", 2);
}

Test(observers, a_copy_of_the_group_above_a_reopened_dataset)
{
    hid_t group = MUST(H5Gcreate2(file, "g", DEFAULTS));
    MUST(H5Dclose(create_chunked(group, "e", 0)));
    for (int i = 0; i < PIECES; i++) {
        hid_t id = MUST(H5Dopen2(group, "e", H5P_DEFAULT));
        append(id, PIECE, 2);
        MUST(H5Dclose(id));
    }
    MUST(H5Ocopy(file, "g", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    expect_by_name(file, "copy/e", 2);
}

Test(observers, the_storage_size)
{
    EQUAL(H5Dget_storage_size(dataset), LENGTH * sizeof(int));
}

Test(observers, the_space_status)
{
    H5D_space_status_t status;
    MUST(H5Dget_space_status(dataset, &status));
    EQUAL(status, H5D_SPACE_STATUS_ALLOCATED);
}

Test(observers, the_number_of_chunks)
{
    hsize_t count;
    MUST(H5Dget_num_chunks(dataset, H5S_ALL, &count));
    EQUAL(count, LENGTH / CHUNK);
}

Test(observers, chunk_info_by_index)
{
    hsize_t offset, size;
    MUST(H5Dget_chunk_info(dataset, H5S_ALL, 3, &offset, NULL, NULL, &size));
    EQUAL(offset, 3 * CHUNK);
}

Test(observers, chunk_info_by_coordinate)
{
    hsize_t size;
    MUST(H5Dget_chunk_info_by_coord(dataset, DIMS(LENGTH - CHUNK), NULL, NULL, &size));
    EQUAL(size, CHUNK * sizeof(int));
}

Test(observers, the_storage_size_of_a_chunk)
{
    hsize_t size;
    MUST(H5Dget_chunk_storage_size(dataset, DIMS(LENGTH - CHUNK), &size));
    EQUAL(size, CHUNK * sizeof(int));
}

static int add_size(const hsize_t *offset, unsigned mask, haddr_t address, hsize_t size, void *sum)
{
    (void)offset, (void)mask, (void)address;
    *(hsize_t *)sum += size;
    return H5_ITER_CONT;
}

Test(observers, chunk_iteration)
{
    hsize_t sum = 0;
    MUST(H5Dchunk_iter(dataset, H5P_DEFAULT, add_size, &sum));
    EQUAL(sum, LENGTH * sizeof(int));
}

Test(observers, a_direct_chunk_read)
{
    struct raw_chunk chunk = read_chunk(dataset, DIMS(CHUNK));
    cr_assert_arr_eq(chunk.bytes, ramp(CHUNK + 1, CHUNK), CHUNK * sizeof(int));
    free(chunk.bytes);
}

Test(observers, a_direct_chunk_write_replaces_pending_data_and_sees_the_pending_extent)
{
    append(dataset, CHUNK, 1);
    for (int start = LENGTH - CHUNK; start <= LENGTH; start += CHUNK)
        MUST(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, DIMS(start), CHUNK * sizeof(int),
                            ramp(start + 5, CHUNK)));
    expect_run(dataset, 0, LENGTH - CHUNK, 1);
    expect_run(dataset, LENGTH - CHUNK, CHUNK + CHUNK, 5);
}

Test(observers, the_offset_of_a_contiguous_dataset)
{
    hid_t id = create_contiguous(file, "e");
    EQUAL(H5Dget_offset(id) == HADDR_UNDEF, true);
    fill_in_pieces(id, 2);
    EQUAL(H5Dget_offset(id) == HADDR_UNDEF, false);
}

Test(observers, shrinking_and_growing_again_discards_the_tail)
{
    MUST(H5Dset_extent(dataset, DIMS(300)));
    MUST(H5Dset_extent(dataset, DIMS(LENGTH)));
    expect_run(dataset, 0, 300, 1);
    expect_constant(dataset, 300, LENGTH - 300, 0);
}

Test(observers, shrinking_within_growth_that_is_still_pending)
{
    append(dataset, 100, 1);
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 40)));
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 100)));
    expect_run(dataset, 0, LENGTH + 40, 1);
    expect_constant(dataset, LENGTH + 40, 60, 0);
}

Test(observers, growth_with_early_allocation_allocates_and_fills)
{
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_EARLY));
    MUST(H5Pset_fill_value(dcpl, H5T_NATIVE_INT, &(int){-9}));
    hid_t id = create_dataset(file, "e", H5T_NATIVE_INT, 1, DIMS(LENGTH), dcpl);
    fill_in_pieces(id, 2);
    MUST(H5Dset_extent(id, DIMS(LENGTH + CHUNK)));
    EQUAL(H5Dget_storage_size(id), (LENGTH + CHUNK) * sizeof(int));
    expect_constant(id, LENGTH, CHUNK, -9);
}

Test(observers, late_allocation_covers_the_extent_at_the_first_write)
{
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    hsize_t count;
    MUST(H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_LATE));
    MUST(H5Pset_deflate(dcpl, 1));
    hid_t id = create_dataset(file, "e", H5T_NATIVE_INT, 1, DIMS(0), dcpl);
    append(id, PIECE, 1);
    MUST(H5Dset_extent(id, DIMS(LENGTH)));
    MUST(H5Dget_num_chunks(id, H5S_ALL, &count));
    EQUAL(count, 1);
}

Test(observers, growth_without_a_write_reaches_the_file)
{
    MUST(H5Dset_extent(dataset, DIMS(5000)));
    close_all();
    EQUAL(length_of(MUST(H5Dopen2(open_natively("a.h5"), "d", H5P_DEFAULT))), 5000);
}

Test(observers, an_open_dataset_outlives_its_link)
{
    MUST(H5Ldelete(file, "d", H5P_DEFAULT));
    expect_run(dataset, 0, LENGTH, 1);
}

Test(observers, a_dataset_made_in_a_deleted_ones_place_inherits_nothing)
{
    for (int round = 0; round < 4; round++) {
        MUST(H5Dclose(dataset));
        dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
        append(dataset, PIECE, 1);
        MUST(H5Dclose(dataset));
        MUST(H5Ldelete(file, "d", H5P_DEFAULT));
        MUST_FAIL(H5Dopen2(file, "d", H5P_DEFAULT));
        dataset = create_chunked(file, "d", LENGTH);
        EQUAL(length_of(dataset), LENGTH);
        expect_constant(dataset, 0, LENGTH, 0);
        fill_in_pieces(dataset, 1);
    }
}

Test(observers, a_flush_of_the_dataset)
{
    MUST(H5Dflush(dataset));
    COUNTER(file, "bytes_out", >=, LENGTH * sizeof(int));
    COUNTER(file, "drains.flush", >=, 1);
    expect_run(dataset, 0, LENGTH, 1);
}

Test(observers, a_flush_of_the_file_through_a_group)
{
    MUST(H5Fflush(MUST(H5Gopen2(file, "/", H5P_DEFAULT)), H5F_SCOPE_LOCAL));
    expect_on_disk("a.h5", "d", 1);
}

Test(observers, a_refresh)
{
    append(dataset, PIECE, 1);
    MUST(H5Drefresh(dataset));
    expect_run(dataset, 0, LENGTH + PIECE, 1);
}

Test(observers, the_file_image)
{
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    hid_t id = create_contiguous(file, "e");
    fill_in_pieces(id, 2);
    size_t size = MUST(H5Fget_file_image(file, NULL, 0));
    COUNTER(file, "bytes_out", >=, sizeof(int) * 2 * LENGTH);
    EQUAL(size > sizeof(int) * 2 * LENGTH, true);
}

Test(observers, every_query_about_the_files_space)
{
    hsize_t size;
    haddr_t end;
    H5F_info2_t info;
    H5O_native_info_t native_info;
    for (int query = 0; query < 7; query++) {
        hid_t id = create_contiguous(file, (char[]){(char)('m' + query), 0});
        fill_in_pieces(id, query);
        MUST(query == 0   ? H5Fget_filesize(file, &size)
             : query == 1 ? H5Fget_eoa(file, &end)
             : query == 2 ? H5Fget_freespace(file)
             : query == 3 ? H5Fget_info2(file, &info)
             : query == 4 ? H5Oget_native_info(id, &native_info, H5O_NATIVE_INFO_ALL)
             : query == 5 ? H5Fformat_convert(file)
                          : H5Fset_libver_bounds(file, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
        EQUAL(query * 10 + (native || counter(file, "bytes_out") >= counter(file, "bytes_in")),
              query * 10 + 1);
    }
}

Test(observers, the_files_descriptor_sees_earlier_and_later_writes)
{
    hid_t fapl = access_list("");
    MUST(H5Pset_sieve_buf_size(fapl, 0));
    hid_t other = create_file("b.h5", fapl), id = create_contiguous(other, "e");
    MUST(write_run(id, 0, 1, 0));
    int *descriptor, values[LENGTH];
    fill_in_pieces(id, 2);
    MUST(H5Fget_vfd_handle(other, H5P_DEFAULT, (void **)&descriptor));
    for (int start = 0; start < LENGTH / 2; start += PIECE)
        MUST(write_run(id, start, PIECE, 3));
    /* Asking for the offset would write the data too. It is the last thing in the file. */
    off_t offset = lseek(*descriptor, 0, SEEK_END) - (off_t)sizeof values;
    EQUAL(pread(*descriptor, values, sizeof values, offset), sizeof values);
    EQUAL(values[LENGTH / 2 - 1], LENGTH / 2 + 2);
    EQUAL(values[LENGTH - 1], LENGTH + 1);
}

Test(observers, the_raw_file_of_external_storage)
{
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_external(dcpl, "raw", 0, H5F_UNLIMITED));
    hid_t id = create_dataset(file, "e", H5T_NATIVE_INT, 1, DIMS(LENGTH), dcpl);
    for (int start = 0; start < LENGTH; start += PIECE)
        MUST(write_run(id, start, PIECE, 2));
    int values[LENGTH];
    FILE *raw = fopen("raw", "rb");
    cr_assert(raw && fread(values, sizeof values, 1, raw) == 1);
    fclose(raw);
    cr_assert_arr_eq(values, ramp(2, LENGTH), sizeof values);
}

static herr_t append_to_link(hid_t group, const char *name, const H5L_info2_t *info, void *unused)
{
    (void)info, (void)unused;
    hid_t id = MUST(H5Dopen2(group, name, H5P_DEFAULT));
    append(id, PIECE, 1);
    expect_run(id, 0, LENGTH + PIECE, 1);
    append(id, PIECE, 1);
    return H5Dclose(id);
}

Test(observers, an_iteration_callback_that_reads_and_writes)
{
    MUST(H5Literate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, append_to_link, NULL));
    expect_run(dataset, 0, LENGTH + 2 * PIECE, 1);
}

static herr_t copy_link(hid_t group, const char *name, const H5L_info2_t *info, void *destination)
{
    (void)info;
    return H5Ocopy(group, name, *(hid_t *)destination, name, H5P_DEFAULT, H5P_DEFAULT);
}

Test(observers, a_copy_from_an_iteration_callback_leaves_the_file_sound)
{
    hid_t other = create_file("b.h5", access_list(""));
    MUST(H5Literate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_link, &other));
    expect_by_name(other, "d", 1);
    close_all();
    expect_on_disk("a.h5", "d", 1);
}

static herr_t read_when_flushed(hid_t id, void *calls)
{
    ++*(int *)calls;
    expect_run(id, 0, LENGTH, 2);
    return write_run(id, 0, PIECE, 3);
}

Test(observers, an_object_flush_callback_that_reads_and_writes)
{
    int calls = 0;
    hid_t fapl = access_list("");
    MUST(H5Pset_object_flush_cb(fapl, read_when_flushed, &calls));
    hid_t id = create_chunked(create_file("b.h5", fapl), "e", LENGTH);
    fill_in_pieces(id, 2);
    MUST(H5Dflush(id));
    EQUAL(calls, 1);
    expect_run(id, 0, PIECE, 3);
}

static herr_t count_flush(hid_t id, void *calls)
{
    (void)id;
    ++*(int *)calls;
    return 0;
}

static herr_t look_at_the_offset(hid_t group, const char *name, const H5L_info2_t *info, void *raw)
{
    (void)info;
    hid_t id = MUST(H5Dopen2(group, name, H5P_DEFAULT));
    size_t length = length_of(id), bytes = length * sizeof(int);
    int *stored = malloc(bytes);
    EQUAL(pread(*(int *)raw, stored, bytes, (off_t)H5Dget_offset(id)), bytes);
    cr_assert_arr_eq(stored, ramp(2, length), bytes);
    free(stored);
    return H5Dclose(id);
}

/* One dataset fits in native's sieve buffer, and one does not. */
Test(observers, an_offset_taken_in_an_iteration_has_the_data_and_calls_no_flush_callback)
{
    int calls = 0;
    hid_t fapl = access_list("");
    MUST(H5Pset_object_flush_cb(fapl, count_flush, &calls));
    hid_t other = create_file("b.h5", fapl);
    for (hsize_t length = LENGTH; length <= 32 * LENGTH; length *= 32) {
        const char *name = length == LENGTH ? "small" : "large";
        MUST(H5Dclose(create_dataset(other, name, H5T_NATIVE_INT, 1, &length, H5P_DEFAULT)));
        for (hsize_t at = 0; at < length; at += 2 * PIECE) {
            hid_t id = MUST(H5Dopen2(other, name, H5P_DEFAULT));
            MUST(write_run(id, at, PIECE, 2));
            MUST(write_run(id, at + PIECE, PIECE, 2));
            MUST(H5Dclose(id));
        }
    }
    int raw = MUST(open("b.h5", O_RDONLY));
    MUST(H5Literate2(other, H5_INDEX_NAME, H5_ITER_INC, NULL, look_at_the_offset, &raw));
    EQUAL(calls, 0);
}
