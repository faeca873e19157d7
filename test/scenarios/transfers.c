/* Selections, transfer lists and types that a deferred write could get wrong. */
#include "support.h"

#include <stdlib.h>

SUITE(transfers, with_pending);

static hid_t transform(const char *expression)
{
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_data_transform(dxpl, expression));
    return dxpl;
}

Test(transfers, a_read_keeps_its_transform_and_lends_it_to_no_pending_write)
{
    int values[LENGTH];
    MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transform("x+100"), values));
    cr_assert_arr_eq(values, ramp(101, LENGTH), sizeof values);
    expect_run(dataset, 0, LENGTH, 1);
}

Test(transfers, a_write_keeps_its_transform_and_lends_it_to_no_other)
{
    MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(500), DIMS(8), transform("x+100"), ramp(500, 8)));
    MUST(write_run(dataset, 504, 8, 1));
    expect_run(dataset, 0, 500, 1);
    expect_run(dataset, 500, 4, 100);
    expect_run(dataset, 504, LENGTH - 504, 1);
}

static H5T_conv_ret_t saturate_to_seven(H5T_conv_except_t kind, hid_t from, hid_t to, void *source,
                                        void *destination, void *calls)
{
    (void)kind, (void)from, (void)to, (void)source;
    ++*(int *)calls;
    *(int *)destination = 7;
    return H5T_CONV_HANDLED;
}

Test(transfers, a_conversion_callback_runs_during_its_own_write)
{
    int calls = 0;
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_type_conv_cb(dxpl, saturate_to_seven, &calls));
    MUST(write_box(dataset, H5T_NATIVE_INT64, DIMS(40), DIMS(1), H5P_DEFAULT,
                   &(int64_t){INT64_MAX}));
    MUST(write_box(dataset, H5T_NATIVE_INT64, DIMS(41), DIMS(1), dxpl, &(int64_t){INT64_MAX}));
    EQUAL(calls, 1);
    expect_constant(dataset, 40, 1, INT32_MAX);
    expect_constant(dataset, 41, 1, 7);
    EQUAL(calls, 1);
}

Test(transfers, a_conversion_callback_survives_learning_about_the_dataset)
{
    int calls = 0;
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER)), dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Pset_type_conv_cb(dxpl, saturate_to_seven, &calls));
    MUST(H5Pset_fill_value(dcpl, H5T_NATIVE_INT, &(int){-1}));
    hid_t id = create_dataset(file, "e", H5T_STD_I32BE, 1, DIMS(LENGTH), dcpl);
    for (int i = 0; i < 4; i++) {
        MUST(write_box(id, H5T_NATIVE_INT64, DIMS(i), DIMS(1), dxpl, &(int64_t){INT64_MAX}));
        EQUAL(calls, i + 1);
    }
}

/* Native reads storage that does not exist yet by another path, which skips the transform. */
Test(transfers, a_transform_applies_to_fill_values_beside_pending_data)
{
    int value;
    hid_t id = create_chunked(file, "e", LENGTH);
    for (int start = 0; start <= CHUNK; start += PIECE)
        MUST(write_run(id, start, PIECE, 1));
    MUST(H5Dread(id, H5T_NATIVE_INT, H5S_BLOCK, run_in(id, CHUNK + 100, 1), transform("x+100"),
                 &value));
    EQUAL(value, 100);
}

Test(transfers, a_conversion_applies_to_zeros_beside_pending_data)
{
    char value[2];
    hid_t stored = MUST(H5Tcopy(H5T_C_S1));
    MUST(H5Tset_size(stored, 4));
    hid_t id = create_dataset(file, "e", stored, 1, DIMS(LENGTH), chunks_of(1, DIMS(CHUNK)));
    for (int start = CHUNK - 8; start <= CHUNK; start++)
        MUST(write_box(id, stored, DIMS(start), DIMS(1), H5P_DEFAULT, "abc"));
    hid_t spaced = MUST(H5Tcopy(H5T_FORTRAN_S1));
    MUST(H5Tset_size(spaced, sizeof value));
    MUST(H5Dread(id, spaced, H5S_BLOCK, run_in(id, CHUNK + 100, 1), H5P_DEFAULT, value));
    EQUAL(value[0], ' ');
}

Test(transfers, the_callers_conversion_buffer_is_not_used_after_the_write)
{
    static const char untouched[256];
    char buffer[sizeof untouched];
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_buffer(dxpl, sizeof buffer, buffer, NULL));
    MUST(write_box(dataset, H5T_NATIVE_DOUBLE, DIMS(40), DIMS(2), dxpl, (double[]){45, 46}));
    memset(buffer, 0, sizeof buffer);
    expect_run(dataset, 40, 2, 5);
    cr_assert_arr_eq(buffer, untouched, sizeof buffer);
}

Test(transfers, a_memory_type_may_change_after_the_write)
{
    hid_t type = MUST(H5Tcopy(H5T_STD_I32LE));
    MUST(write_box(dataset, type, DIMS(40), DIMS(4), H5P_DEFAULT, (char[]){42, [15] = 0}));
    MUST(H5Tset_order(type, H5T_ORDER_BE));
    MUST(write_box(dataset, type, DIMS(41), DIMS(1), H5P_DEFAULT, (char[]){0, 0, 0, 43}));
    MUST(H5Tclose(type));
    expect_run(dataset, 40, 2, 2);
}

Test(transfers, a_transfer_list_may_change_between_writes)
{
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(40), DIMS(4), dxpl, ramp(42, 4)));
    MUST(H5Pset_data_transform(dxpl, "x+1"));
    MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(44), DIMS(4), dxpl, ramp(45, 4)));
    expect_run(dataset, 40, 8, 2);
}

Test(transfers, pointers_are_followed_during_the_write_at_any_depth)
{
    hid_t text = MUST(H5Tcopy(H5T_C_S1));
    MUST(H5Tset_size(text, H5T_VARIABLE));
    hid_t nested = MUST(H5Tcreate(H5T_COMPOUND, sizeof(char *)));
    MUST(H5Tinsert(nested, "names", 0, MUST(H5Tarray_create2(text, 1, DIMS(1)))));
    const hid_t types[] = {text, nested};
    for (int kind = 0; kind < 2; kind++) {
        hid_t id = create_dataset(file, kind ? "nested" : "text", types[kind], 1, DIMS(26),
                                  chunks_of(1, DIMS(26)));
        char letter[] = "a", *pointer = letter;
        for (int i = 0; i < 26; i++, letter[0]++)
            MUST(write_box(id, types[kind], DIMS(i), DIMS(1), H5P_DEFAULT, &pointer));
        char **values = read_all(id, types[kind]);
        for (int i = 0; i < 26; i++) {
            EQUAL(values[i][0], 'a' + i);
            free(values[i]);
        }
        free(values);
    }
    COUNTER(file, "forwards.type", >=, 48);
}

Test(transfers, a_selection_offset_applies_and_may_change_after_the_write)
{
    hid_t space = run_in(dataset, 100, 4);
    for (hssize_t offset = -100; offset < 100; offset += 4) {
        MUST(H5Soffset_simple(space, &offset));
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT,
                      ramp(109 + (int)offset, 4)));
    }
    expect_run(dataset, 0, 200, 9);
    expect_run(dataset, 200, 100, 1);
    COUNTER(file, "writes_out", <=, 8);
}

Test(transfers, points_keep_their_order_and_the_last_duplicate_wins)
{
    hid_t space = MUST(H5Dget_space(dataset));
    MUST(H5Sselect_elements(space, H5S_SELECT_SET, 5, DIMS(900, 3, 900, 2, 3)));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, ramp(-5, 5)));
    expect_constant(dataset, 900, 1, -3);
    expect_constant(dataset, 2, 1, -2);
    expect_constant(dataset, 3, 1, -1);
}

Test(transfers, a_union_takes_its_values_in_row_major_order)
{
    hid_t space = run_in(dataset, 800, 2);
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_OR, DIMS(10), NULL, DIMS(2), NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, ramp(0, 4)));
    expect_run(dataset, 10, 2, -10);
    expect_run(dataset, 800, 2, -798);
}

Test(transfers, all_as_the_memory_space_is_not_a_packed_buffer)
{
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, run_in(dataset, 700, 9), H5P_DEFAULT,
                  ramp(5, LENGTH)));
    expect_run(dataset, 700, 9, 5);
}

Test(transfers, all_as_the_file_space_means_the_extent_at_the_time_of_the_call)
{
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 10)));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, ramp(5, LENGTH + 20)));
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 20)));
    expect_run(dataset, 0, LENGTH + 10, 5);
    expect_constant(dataset, LENGTH + 10, 10, 0);
}

Test(transfers, a_selection_in_the_transfer_list)
{
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 4)));
    MUST(H5Pset_dataset_io_hyperslab_selection(dxpl, 1, H5S_SELECT_SET, DIMS(LENGTH - 4), NULL,
                                               DIMS(8), NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, H5S_PLIST, dxpl, ramp(LENGTH, 8)));
    expect_run(dataset, LENGTH - 4, 8, 4);
}

Test(transfers, an_empty_selection_needs_no_buffer)
{
    hid_t space = MUST(H5Dget_space(dataset));
    MUST(H5Sselect_none(space));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, NULL));
    expect_run(dataset, 0, LENGTH, 1);
}

Test(transfers, a_file_space_of_another_shape_lands_where_native_puts_it)
{
    for (int chunked = 0; chunked < 2; chunked++) {
        hid_t id = create_dataset(file, chunked ? "chunked" : "contiguous", H5T_NATIVE_INT, 2,
                                  DIMS(32, 32), chunked ? chunks_of(2, DIMS(16, 16)) : H5P_DEFAULT);
        for (int row = 0; row < 32; row++)
            MUST(write_box(id, H5T_NATIVE_INT, DIMS(row, 0), DIMS(1, 32), H5P_DEFAULT,
                           ramp(32 * row, 32)));
        hid_t small = MUST(H5Screate_simple(2, DIMS(2, 2), NULL));
        MUST(H5Sselect_hyperslab(small, H5S_SELECT_SET, DIMS(1, 0), NULL, DIMS(1, 2), NULL));
        MUST(H5Dwrite(id, H5T_NATIVE_INT, H5S_BLOCK, small, H5P_DEFAULT, (int[]){-1, -1}));
        expect_constant(id, chunked ? 32 : 2, 2, -1);
        expect_run(id, chunked ? 2 : 32, 2, 0);
    }
}

Test(transfers, a_file_space_larger_than_the_dataset_is_accepted_as_native_does)
{
    hid_t space = line_of(LENGTH + CHUNK);
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(LENGTH - 2), NULL, DIMS(4), NULL));
    MUST(H5Dset_extent(dataset, DIMS(LENGTH + 1)));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, ramp(LENGTH + 3, 4)));
    EQUAL(length_of(dataset), LENGTH + 1);
    expect_run(dataset, LENGTH - 2, 3, 5);
}

Test(transfers, single_elements_written_apart_all_survive_the_drain)
{
    hid_t id = create_chunked(file, "e", LENGTH);
    for (hsize_t i = 0; i < LENGTH; i += 100)
        MUST(write_run(id, i, 1, 7));
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    for (hsize_t i = 0; i < LENGTH; i += 100) {
        expect_run(id, i, 1, 7);
        expect_constant(id, i + 1, 20, 0);
    }
}

Test(transfers, many_irregular_runs_drain_in_reasonable_time)
{
    enum {
        RUNS = 100000
    };
    hid_t id = create_chunked(file, "e", 8 * (hsize_t)RUNS);
    for (hsize_t run = 0; run < RUNS; run++)
        MUST(write_run(id, 8 * run + run % 3, 1 + run % 5, 1));
    int *values = read_all(id, H5T_NATIVE_INT);
    for (int i = 0; i < 8 * RUNS; i++) {
        int within = i % 8 - i / 8 % 3;
        EQUAL(values[i], within >= 0 && within <= i / 8 % 5 ? i + 1 : 0);
    }
    free(values);
    COUNTER(file, "writes_out", <=, RUNS / 8);
}

static herr_t write_two(hid_t first, hsize_t first_start, hid_t second, hsize_t second_start)
{
    static const int values[2][2] = {{-1, -1}, {-2, -2}};
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT}, memory[] = {line_of(2), line_of(2)};
    hid_t spaces[] = {run_in(first, first_start, 2), run_in(second, second_start, 2)};
    return H5Dwrite_multi(2, (hid_t[]){first, second}, types, memory, spaces, H5P_DEFAULT,
                          (const void *[]){values[0], values[1]});
}

Test(transfers, one_call_for_two_files_fails_and_writes_nothing)
{
    hid_t other = create_contiguous(create_file("b.h5", access_list("")), "e");
    fill_in_pieces(other, 2);
    MUST_FAIL(write_two(dataset, 50, other, 50));
    expect_run(dataset, 0, LENGTH, 1);
    expect_run(other, 0, LENGTH, 2);
}

Test(transfers, one_call_for_a_file_opened_twice_works)
{
    hid_t other = create_contiguous(open_file("a.h5", H5F_ACC_RDWR), "e");
    fill_in_pieces(other, 2);
    MUST(write_two(dataset, 50, other, 50));
    expect_constant(dataset, 50, 2, -1);
    expect_constant(other, 50, 2, -2);
}

Test(transfers, one_call_may_name_a_contiguous_dataset_twice)
{
    hid_t id = create_contiguous(file, "e");
    fill_in_pieces(id, 2);
    MUST(write_two(id, 50, id, 51));
    expect_constant(id, 50, 1, -1);
    expect_constant(id, 51, 2, -2);
}

Test(transfers, one_bad_entry_fails_the_call_before_anything_is_written)
{
    hid_t id = create_contiguous(file, "e");
    fill_in_pieces(id, 2);
    MUST_FAIL(write_two(dataset, 50, id, LENGTH - 1));
    expect_run(dataset, 0, LENGTH, 1);
    expect_run(id, 0, LENGTH, 2);
}

Test(transfers, datasets_behind_an_external_link_drain_to_their_own_file)
{
    hid_t other = create_file("b.h5", access_list(""));
    MUST(H5Lcreate_external("b.h5", "/", file, "link", H5P_DEFAULT, H5P_DEFAULT));
    hid_t id = create_contiguous(file, "link/e");
    fill_in_pieces(id, 2);
    MUST(H5Dclose(id));
    close_all();
    MUST(H5Fclose(other));
    expect_on_disk("a.h5", "d", 1);
    expect_on_disk("b.h5", "e", 2);
}

Test(transfers, datasets_of_every_layout_drain_together)
{
    hid_t compact = MUST(H5Pcreate(H5P_DATASET_CREATE)), filtered = chunks_of(1, DIMS(100));
    MUST(H5Pset_layout(compact, H5D_COMPACT));
    MUST(H5Pset_nbit(filtered));
    const hid_t lists[] = {compact, filtered, H5P_DEFAULT};
    const char *const names[] = {"compact", "filtered", "converted"};
    for (int i = 0; i < 3; i++) {
        hid_t id = create_dataset(file, names[i], H5T_STD_I16BE, 1, DIMS(LENGTH), lists[i]);
        for (int start = 0; start < LENGTH; start += PIECE)
            MUST(write_run(id, start, PIECE, i));
    }
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    for (int i = 0; i < 3; i++)
        expect_on_disk("a.h5", names[i], i);
}
