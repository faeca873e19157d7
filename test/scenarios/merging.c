/* Small writes merge, across the calls that programs make between them, and the latest wins. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

SUITE(merging, with_file);

static void expect_merged(const char *name, int base)
{
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    COUNTER(file, "writes_in", >=, PIECES);
    COUNTER(file, "writes_out", <=, counter(file, "writes_in") / 8);
    expect_on_disk("a.h5", name, base);
}

Test(merging, appends_across_set_extent_and_get_space)
{
    dataset = create_chunked(file, "d", 0);
    for (int i = 1; i <= PIECES; i++) {
        append(dataset, PIECE, 1);
        EQUAL(length_of(dataset), i * PIECE);
    }
    expect_merged("d", 1);
    COUNTER(file, "writes_in", ==, PIECES);
    COUNTER(file, "bytes_in", ==, LENGTH * sizeof(int));
}

Test(merging, appends_across_attribute_calls)
{
    dataset = create_chunked(file, "d", 0);
    for (int i = 0, rows; i < PIECES; i++) {
        append(dataset, PIECE, 1);
        if (MUST(H5Aexists(dataset, "rows")))
            MUST(H5Adelete(dataset, "rows"));
        hid_t attribute =
            MUST(H5Acreate2(dataset, "rows", H5T_NATIVE_INT, line_of(1), H5P_DEFAULT, H5P_DEFAULT));
        MUST(H5Awrite(attribute, H5T_NATIVE_INT, &i));
        MUST(H5Aread(attribute, H5T_NATIVE_INT, &rows));
        EQUAL(rows, i);
        MUST(H5Aclose(attribute));
    }
    expect_merged("d", 1);
}

Test(merging, appends_across_the_queries_that_libraries_make)
{
    dataset = create_chunked(file, "d", 0);
    for (int i = 0; i < PIECES; i++) {
        unsigned intent;
        H5O_info2_t info;
        append(dataset, PIECE, 1);
        MUST(H5Tclose(MUST(H5Dget_type(dataset))));
        MUST(H5Pclose(MUST(H5Dget_access_plist(dataset))));
        MUST(H5Pclose(MUST(H5Dget_create_plist(dataset))));
        MUST(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
        EQUAL(H5Lexists(file, "d", H5P_DEFAULT), 1);
        hid_t owner = MUST(H5Iget_file_id(dataset));
        MUST(H5Fget_intent(owner, &intent));
        MUST(H5Idec_ref(owner));
    }
    expect_merged("d", 1);
}

Test(merging, appends_across_close_and_reopen)
{
    MUST(H5Dclose(create_chunked(file, "d", 0)));
    for (int i = 0; i < PIECES; i++) {
        dataset = MUST(i % 2 ? H5Dopen2(file, "d", H5P_DEFAULT) : H5Oopen(file, "d", H5P_DEFAULT));
        append(dataset, PIECE, 1);
        MUST(i % 3 ? H5Dclose(dataset) : H5Oclose(dataset));
    }
    EQUAL(H5Fget_obj_count(file, H5F_OBJ_DATASET), 0);
    expect_merged("d", 1);
}

Test(merging, appends_to_datasets_that_are_reopened_in_turn_through_a_group)
{
    static const char *const names[] = {"x", "y", "z"};
    hid_t group = MUST(H5Gcreate2(file, "g", DEFAULTS));
    for (int i = 0; i < 3; i++)
        MUST(H5Dclose(create_chunked(group, names[i], 0)));
    for (int i = 0; i < 3 * PIECES; i++) {
        MUST(H5Gclose(group));
        group = MUST(H5Gopen2(file, "g", H5P_DEFAULT));
        dataset = MUST(H5Dopen2(group, names[i % 3], H5P_DEFAULT));
        append(dataset, PIECE, i % 3);
        MUST(H5Dclose(dataset));
    }
    expect_merged("g/x", 0);
    expect_merged("g/z", 2);
}

Test(merging, appends_through_two_handles)
{
    hid_t handles[] = {create_chunked(file, "d", 0), MUST(H5Dopen2(file, "d", H5P_DEFAULT))};
    for (int i = 0; i < PIECES; i++)
        append(handles[i % 2], PIECE, 1);
    expect_merged("d", 1);
}

Test(merging, shuffled_and_overlapping_writes_and_the_latest_wins)
{
    dataset = create_contiguous(file, "d");
    for (hsize_t start = 0; start + 40 <= LENGTH; start += 24)
        MUST(write_run(dataset, start, 40, -5000));
    for (hsize_t i = 0; i < PIECES; i++)
        MUST(write_run(dataset, i * 37 % PIECES * PIECE, PIECE, 1));
    expect_merged("d", 1);
}

Test(merging, columns_of_a_matrix)
{
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 2, DIMS(PIECE, PIECES), H5P_DEFAULT);
    for (int column = 0; column < PIECES; column++) {
        int values[PIECE];
        for (int row = 0; row < PIECE; row++)
            values[row] = 1 + row * PIECES + column;
        MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(0, column), DIMS(PIECE, 1), H5P_DEFAULT,
                       values));
    }
    expect_merged("d", 1);
}

Test(merging, converted_writes)
{
    dataset = create_dataset(file, "d", H5T_IEEE_F64BE, 1, DIMS(LENGTH), H5P_DEFAULT);
    fill_in_pieces(dataset, 1);
    expect_merged("d", 1);
}

Test(merging, single_fields_keep_the_other_fields_and_their_order)
{
    hid_t pair = MUST(H5Tcreate(H5T_COMPOUND, 2 * sizeof(int))), fields[2];
    for (int i = 0; i < 2; i++) {
        MUST(H5Tinsert(pair, i ? "y" : "x", i * sizeof(int), H5T_NATIVE_INT));
        fields[i] = MUST(H5Tcreate(H5T_COMPOUND, sizeof(int)));
        MUST(H5Tinsert(fields[i], i ? "y" : "x", 0, H5T_NATIVE_INT));
    }
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Pset_fill_value(dcpl, pair, (int[]){-1, -2}));
    dataset = create_dataset(file, "d", pair, 1, DIMS(LENGTH), dcpl);
    for (int start = 0; start < LENGTH; start += PIECE) {
        MUST(write_box(dataset, fields[0], DIMS(start), DIMS(PIECE), H5P_DEFAULT,
                       ramp(start, PIECE)));
        if (start == CHUNK)
            MUST(write_box(dataset, pair, DIMS(5), DIMS(1), H5P_DEFAULT, (int[]){5, 77}));
    }
    MUST(write_box(dataset, fields[1], DIMS(6), DIMS(1), H5P_DEFAULT, (int[]){88}));
    int(*values)[2] = read_all(dataset, pair);
    for (int i = 0; i < LENGTH; i++) {
        EQUAL(values[i][0], i);
        EQUAL(values[i][1], i == 5 ? 77 : i == 6 ? 88 : -2);
    }
    free(values);
    COUNTER(file, "writes_out", <=, PIECES / 4);
}

Test(merging, async_calls_complete_at_once)
{
    size_t running;
    hbool_t failed;
    hid_t events = MUST(H5EScreate());
    dataset = create_chunked(file, "d", LENGTH);
    for (int start = 0; start < LENGTH; start += PIECE) {
        MUST(H5Dwrite_async(dataset, H5T_NATIVE_INT, H5S_BLOCK, run_in(dataset, start, PIECE),
                            H5P_DEFAULT, ramp(start + 1, PIECE), events));
        MUST(H5ESget_count(events, &running));
        EQUAL(running, 0);
    }
    MUST(H5Dclose_async(dataset, events));
    MUST(H5ESwait(events, H5ES_WAIT_FOREVER, &running, &failed));
    EQUAL(failed, false);
    expect_merged("d", 1);
}

Test(merging, multi_dataset_writes)
{
    hid_t ids[] = {create_chunked(file, "d", LENGTH), create_contiguous(file, "e")};
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT}, memory[] = {line_of(PIECE), H5S_BLOCK};
    for (int start = 0; start < LENGTH; start += PIECE) {
        hid_t spaces[] = {run_in(ids[0], start, PIECE), run_in(ids[1], start, PIECE)};
        const int *values = ramp(start + 1, PIECE + 1);
        MUST(H5Dwrite_multi(2, ids, types, memory, spaces, H5P_DEFAULT,
                            (const void *[]){values, values + 1}));
    }
    expect_merged("d", 1);
    expect_merged("e", 2);
}

Test(merging, a_drain_on_request_is_not_a_flush)
{
    needs_connector();
    dataset = create_contiguous(file, "d");
    fill_in_pieces(dataset, 1);
    MUST(h5coalesce_drain(file));
    COUNTER(file, "drains.request", >=, 1);
    COUNTER(file, "drains.flush", ==, 0);
    COUNTER(file, "bytes_out", ==, LENGTH * sizeof(int));
}

SUITE(limits, in_empty_folder);

Test(limits, old_data_goes_down_at_the_next_call)
{
    file = create_file("a.h5", access_list("max_age=0.5s"));
    dataset = create_contiguous(file, "d");
    hid_t other = create_contiguous(file, "e");
    for (hsize_t start = 0; start < LENGTH; start += PIECE)
        MUST(write_run(dataset, start, PIECE, 1));
    usleep(600 * 1000);
    MUST(write_run(other, 0, 1, 0));
    COUNTER(file, "drains.max_age", >=, 1);
    COUNTER(file, "bytes_out", >=, LENGTH * sizeof(int));
    expect_run(dataset, 0, LENGTH, 1);
}

Test(limits, max_age_zero_keeps_nothing_past_the_next_call)
{
    file = create_file("a.h5", access_list("max_age=0"));
    dataset = create_contiguous(file, "d");
    for (hsize_t start = 0; start < LENGTH; start += PIECE) {
        MUST(write_run(dataset, start, PIECE, 1));
        COUNTER(file, "bytes_out", >=, start * sizeof(int));
    }
    expect_run(dataset, 0, LENGTH, 1);
}

static void write_within_budget(const char *options, uint64_t budget, hid_t dcpl)
{
    enum {
        DATASETS = 8,
        ELEMENTS = 1 << 17,
        RUN = 64
    };
    hid_t ids[DATASETS];
    file = create_file("a.h5", access_list(options));
    for (int i = 0; i < DATASETS; i++)
        ids[i] = create_dataset(file, (char[]){(char)('a' + i), 0}, H5T_NATIVE_INT, 1,
                                DIMS(ELEMENTS), dcpl);
    for (hsize_t start = 0; start < ELEMENTS; start += RUN)
        for (int i = 0; i < DATASETS; i++)
            MUST(write_run(ids[i], start, RUN, i));
    for (int i = 0; i < DATASETS; i++)
        expect_run(ids[i], 0, ELEMENTS, i);
    COUNTER(file, "peak_memory", >, 0);
    COUNTER(file, "peak_memory", <=, budget);
    COUNTER(file, "writes_out", <=, counter(file, "writes_in") / 2);
}

Test(limits, the_smallest_budget_holds_and_still_merges)
{
    write_within_budget("budget=64KiB", 64 << 10, H5P_DEFAULT);
    COUNTER(file, "drains.budget", >=, 1);
}

Test(limits, the_budget_holds_while_compressing)
{
    hid_t dcpl = chunks_of(1, DIMS(4096));
    MUST(H5Pset_deflate(dcpl, 1));
    write_within_budget("budget=2MiB;threads=4", 2 << 20, dcpl);
}

Test(limits, a_write_larger_than_the_budget_follows_the_pending_ones)
{
    file = create_file("a.h5", access_list("budget=64KiB"));
    dataset = create_chunked(file, "d", 1 << 19);
    for (hsize_t start = 0; start < LENGTH; start += PIECE)
        MUST(write_run(dataset, start, PIECE, 1));
    MUST(write_run(dataset, 100, 1 << 18, 7));
    expect_run(dataset, 0, 100, 1);
    expect_run(dataset, 100, 1 << 18, 7);
    COUNTER(file, "peak_memory", <=, 64 << 10);
}
