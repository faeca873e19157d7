/* A driver or a filter calls HDF5 once, while the connector writes out buffered data. */
#include "child.h"
#include "hook.h"
#include "hooked_driver.h"
#include "hooked_filter.h"
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

SUITE(reentry, in_empty_folder);

static hid_t other_file, other, sibling;

/* `dataset` is /d in a.h5, whose driver is hooked, and `other` is /d in b.h5. */
static void start(const char *options, hid_t dcpl)
{
    hid_t fapl = access_list(options);
    MUST(H5Pset_sieve_buf_size(fapl, 0)); /* native's H5Ocopy may miss what is in that buffer */
    other_file = create_file("b.h5", fapl);
    other = create_contiguous(other_file, "d");
    file = create_hooked_file("a.h5", options);
    sibling = create_contiguous(file, "sibling");
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 1, DIMS(LENGTH), dcpl);
}

static void fill_all(void)
{
    fill_in_pieces(dataset, 1);
    fill_in_pieces(sibling, 2);
    fill_in_pieces(other, 3);
}

static void start_pending(hid_t dcpl)
{
    start("", dcpl);
    fill_all();
}

static void close_if_open(hid_t *id)
{
    hid_t closing = *id;
    *id = 0;
    if (closing)
        MUST(H5Idec_ref(closing));
}

static void finish(void)
{
    hid_t *ids[] = {&dataset, &sibling, &file, &other, &other_file};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        close_if_open(ids[i]);
    EQUAL(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
}

static void finish_with(int in_dataset, int in_sibling, int in_other)
{
    finish();
    expect_on_disk("a.h5", "d", in_dataset);
    expect_on_disk("a.h5", "sibling", in_sibling);
    expect_on_disk("b.h5", "d", in_other);
}

/* A flush reaches the hook natively too, so the action is one that native allows there. */
static void during_a_flush(enum hook_site site, void (*action)(void))
{
    hook_arm(site, action);
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    REQUIRE(hook_finish());
}

static void ask_for_the_size(void)
{
    MUST(H5Fget_filesize(file, &(hsize_t){0}));
}

/* Without a chunk cache, chunks reach the hook during the drain rather than in the flush after it.
 * Natively they have all been written by then, and the action runs after the query. */
static void during_an_uncached_drain(enum hook_site site, hid_t dcpl, void (*action)(void))
{
    start("", dcpl);
    hid_t dapl = MUST(H5Pcreate(H5P_DATASET_ACCESS));
    MUST(H5Pset_chunk_cache(dapl, 0, 0, 1));
    MUST(H5Dclose(dataset));
    dataset = MUST(H5Dopen2(file, "d", dapl));
    fill_all();
    hook_arm(site, action);
    ask_for_the_size();
    EQUAL(hook_finish(), !native);
}

static void from_the_driver(void (*action)(void), int in_other)
{
    start_pending(H5P_DEFAULT);
    during_a_flush(IN_DRIVER, action);
    finish_with(1, 2, in_other);
    EQUAL(nested_driver_calls, 0);
}

static void read_other(void)
{
    expect_run(other, 0, LENGTH, 3);
}

Test(reentry, a_read_of_another_file_is_not_stale)
{
    from_the_driver(read_other, 3);
}

static void overwrite_other(void)
{
    MUST(write_run(other, 0, LENGTH, 9));
}

Test(reentry, a_write_to_another_file_is_not_lost)
{
    from_the_driver(overwrite_other, 9);
}

static void close_other_file(void)
{
    close_if_open(&other);
    close_if_open(&other_file);
    expect_on_disk("b.h5", "d", 3);
}

Test(reentry, closing_another_file_loses_nothing)
{
    from_the_driver(close_other_file, 3);
}

static void copy_other(void)
{
    MUST(H5Ocopy(other_file, "d", other_file, "copy", H5P_DEFAULT, H5P_DEFAULT));
}

/* Elsewhere a copy drains every file, and so does any use of a virtual dataset. */
Test(reentry, a_copy_in_another_file_is_not_stale)
{
    from_the_driver(copy_other, 3);
    expect_on_disk("b.h5", "copy", 3);
}

static void read_other_virtually(void)
{
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_virtual(dcpl, line_of(LENGTH), ".", "d", line_of(LENGTH)));
    hid_t view = create_dataset(other_file, "view", H5T_NATIVE_INT, 1, DIMS(LENGTH), dcpl);
    expect_run(view, 0, LENGTH, 3);
    MUST(H5Dclose(view));
}

Test(reentry, a_virtual_read_in_another_file_is_not_stale)
{
    from_the_driver(read_other_virtually, 3);
}

static void read_and_overwrite_sibling(void)
{
    expect_run(sibling, 0, LENGTH, 2);
    MUST(write_run(sibling, 0, LENGTH, 9));
}

static hid_t filtered_chunks(void)
{
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    use_hooked_filter(dcpl);
    return dcpl;
}

Test(reentry, a_filter_in_a_drain_sees_and_keeps_writes_to_its_own_file)
{
    during_an_uncached_drain(IN_FILTER, filtered_chunks(), read_and_overwrite_sibling);
    finish_with(1, 9, 3);
}

Test(reentry, a_filter_in_a_flush_sees_and_keeps_writes_to_its_own_file)
{
    start_pending(filtered_chunks());
    during_a_flush(IN_FILTER, read_and_overwrite_sibling);
    finish_with(1, 9, 3);
}

static void read_dataset(void)
{
    expect_run(dataset, 0, LENGTH, 1);
}

Test(reentry, a_read_of_the_draining_dataset_is_not_stale)
{
    start_pending(H5P_DEFAULT);
    during_a_flush(IN_DRIVER, read_dataset);
    finish_with(1, 2, 3);
}

static void overwrite_dataset(void)
{
    MUST(write_run(dataset, 0, LENGTH, 9));
}

Test(reentry, a_write_to_the_draining_dataset_is_not_lost)
{
    start_pending(H5P_DEFAULT);
    during_a_flush(IN_DRIVER, overwrite_dataset);
    expect_run(dataset, 0, LENGTH, 9);
    finish_with(9, 2, 3);
}

static void append_to_dataset(void)
{
    append(dataset, PIECE, 1);
}

static void finish_appended(void)
{
    expect_run(dataset, 0, LENGTH + PIECE, 1);
    finish_with(1, 2, 3);
    expect_run(MUST(H5Dopen2(open_natively("a.h5"), "d", H5P_DEFAULT)), 0, LENGTH + PIECE, 1);
}

Test(reentry, an_append_to_the_flushing_dataset_is_not_lost)
{
    start_pending(chunks_of(1, DIMS(CHUNK)));
    during_a_flush(IN_DRIVER, append_to_dataset);
    finish_appended();
}

Test(reentry, an_append_to_the_draining_dataset_is_not_lost)
{
    during_an_uncached_drain(IN_DRIVER, chunks_of(1, DIMS(CHUNK)), append_to_dataset);
    finish_appended();
}

static void write_nothing(void)
{
    hid_t nothing = line_of(LENGTH);
    MUST(H5Sselect_none(nothing));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, nothing, nothing, H5P_DEFAULT, NULL));
}

Test(reentry, an_empty_write_to_the_draining_dataset_is_not_refused)
{
    from_the_driver(write_nothing, 3);
}

static void overwrite_and_exit(void)
{
    MUST(write_run(dataset, 0, PIECE, 9));
    write_never_returns = true;
    exit(0);
}

static void drain_into_an_exit(const void *unused)
{
    (void)unused;
    start_pending(H5P_DEFAULT);
    hook_arm(IN_DRIVER, overwrite_and_exit);
    ask_for_the_size();
    hook_finish();
}

Test(reentry, an_exit_after_a_write_to_the_draining_dataset_loses_neither)
{
    EQUAL(in_child(drain_into_an_exit, NULL), 0);
    hid_t stored = MUST(H5Dopen2(open_natively("a.h5"), "d", H5P_DEFAULT));
    expect_run(stored, 0, PIECE, 9);
    expect_run(stored, PIECE, LENGTH - PIECE, 1);
}

static hid_t view;

/* Natively the data is there to be had. We may have to refuse, but must not give less. */
static void look_through_aliases(void)
{
    int values[LENGTH];
    herr_t read, copied;
    H5E_BEGIN_TRY
    {
        read = H5Dread(view, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
        copied = H5Ocopy(file, "d", other_file, "copy", H5P_DEFAULT, H5P_DEFAULT);
    }
    H5E_END_TRY
    REQUIRE(read < 0 ? !native : values[LENGTH - 1] == LENGTH);
    REQUIRE(copied >= 0 || !native);
    if (copied >= 0)
        expect_by_name(other_file, "copy", 1);
}

Test(reentry, a_view_or_a_copy_of_the_draining_dataset_is_never_stale)
{
    start("", H5P_DEFAULT);
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_virtual(dcpl, line_of(LENGTH), ".", "d", line_of(LENGTH)));
    view = create_dataset(file, "view", H5T_NATIVE_INT, 1, DIMS(LENGTH), dcpl);
    fill_all();
    hook_arm(IN_DRIVER, look_through_aliases);
    ask_for_the_size();
    EQUAL(hook_finish(), !native);
    close_if_open(&view);
    finish_with(1, 2, 3);
}

static void read_what_is_not_buffered(void)
{
    int value = 0;
    herr_t read;
    H5E_BEGIN_TRY
    {
        read = H5Dread(dataset, H5T_NATIVE_INT, line_of(1), run_in(dataset, 0, 1), H5P_DEFAULT,
                       &value);
    }
    H5E_END_TRY
    REQUIRE(read < 0 ? !native : value == 1);
}

Test(reentry, a_read_does_not_enter_native_in_the_middle_of_its_write)
{
    during_an_uncached_drain(IN_FILTER, filtered_chunks(), read_what_is_not_buffered);
    finish_with(1, 2, 3);
}

/* A garbage collector may close anything of a.h5 whenever its driver runs. Natively none of these
 * calls runs that driver, so the program cannot expect to be inside it. */

static void fill_the_budget_elsewhere(void)
{
    for (int piece = 64 * PIECES; piece-- > 0;)
        MUST(write_run(other, piece % PIECES * PIECE, PIECE, 3));
}

static void write_elsewhere_later(void)
{
    usleep(native ? 0 : 120 * 1000);
    MUST(write_run(other, 0, PIECE, 3));
}

static const struct cause {
    const char *options;
    void (*call)(void);
} by_a_query = {"", ask_for_the_size}, by_the_budget = {"budget=64KiB", fill_the_budget_elsewhere},
  by_age = {"max_age=100ms", write_elsewhere_later};

static hid_t second_handle;

static void collect_during_a_drain(struct cause cause, void (*collect)(void), bool two_handles)
{
    start(cause.options, H5P_DEFAULT);
    if (two_handles)
        second_handle = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    MUST(write_run(other, 0, LENGTH, 3));
    /* Not fill_in_pieces: on a busy machine, max_age may pass for most of the data. */
    for (hsize_t at = 0; at < LENGTH; at += PIECE) {
        MUST(write_run(dataset, at, PIECE, 1));
        MUST(write_run(sibling, at, PIECE, 2));
    }
    COUNTER(file, "bytes_out", <, sizeof(int) * 2 * LENGTH);

    hook_arm(IN_DRIVER, collect);
    cause.call();
    EQUAL(hook_finish(), !native);
    if (two_handles) {
        expect_run(second_handle, 0, LENGTH, 1);
        close_if_open(&second_handle);
    }
    finish_with(1, 2, 3);
    EQUAL(nested_driver_calls, 0);
}

static void close_sibling(void)
{
    close_if_open(&sibling);
}

static void close_dataset(void)
{
    close_if_open(&dataset);
}

static void close_file(void)
{
    close_if_open(&file);
}

static void close_file_and_datasets(void)
{
    close_dataset();
    close_sibling();
    close_file();
}

#define COLLECTION_TEST(victim, collect, two_handles, cause)                                       \
    Test(reentry, closing_##victim##_in_a_drain_##cause##_loses_nothing)                           \
    {                                                                                              \
        collect_during_a_drain(cause, collect, two_handles);                                       \
    }
#define DATASET_COLLECTION_TESTS(cause)                                                            \
    COLLECTION_TEST(another_dataset, close_sibling, false, cause)                                  \
    COLLECTION_TEST(the_last_handle, close_dataset, false, cause)                                  \
    COLLECTION_TEST(one_of_two_handles, close_dataset, true, cause)
/* Not by a query, which holds on to the file. */
#define FILE_COLLECTION_TESTS(cause)                                                               \
    COLLECTION_TEST(the_file, close_file, false, cause)                                            \
    COLLECTION_TEST(the_file_and_its_datasets, close_file_and_datasets, false, cause)

DATASET_COLLECTION_TESTS(by_a_query)
DATASET_COLLECTION_TESTS(by_the_budget)
DATASET_COLLECTION_TESTS(by_age)
FILE_COLLECTION_TESTS(by_the_budget)
FILE_COLLECTION_TESTS(by_age)

/* HDF5 flushes only the datasets that have an identifier. */
Test(reentry, a_dataset_that_is_closed_in_a_flush_is_flushed)
{
    needs_connector(); /* native crashes: it is walking the identifiers */
    start("", H5P_DEFAULT);
    MUST(H5Dclose(sibling));
    sibling = create_dataset(file, "cached", H5T_NATIVE_INT, 1, DIMS(LENGTH),
                             chunks_of(1, DIMS(2 * LENGTH)));
    fill_all();
    during_a_flush(IN_DRIVER, close_sibling);
    expect_on_disk("a.h5", "cached", 2);
    finish();
}

static void overwrite_a_piece(void)
{
    MUST(write_run(dataset, 0, PIECE, 1));
}

Test(reentry, a_full_budget_does_not_refuse_a_write_to_the_draining_dataset)
{
    collect_during_a_drain(by_the_budget, overwrite_a_piece, false);
}

/* Natively neither action has anything to write, so it must not enter the driver. */
static void during_a_forwarded_write(void (*action)(void))
{
    start_pending(H5P_DEFAULT);
    hid_t once = create_contiguous(file, "once");
    hook_arm(IN_DRIVER, action);
    MUST(write_run(once, 0, LENGTH, 4));
    REQUIRE(hook_finish());
    MUST(H5Dclose(once));
    finish_with(1, 2, 3);
    expect_on_disk("a.h5", "once", 4);
    EQUAL(nested_driver_calls, 0);
}

Test(reentry, a_close_in_a_forwarded_write_does_not_drain_inside_the_driver)
{
    during_a_forwarded_write(close_file_and_datasets);
}

Test(reentry, a_query_in_a_forwarded_write_does_not_drain_inside_the_driver)
{
    during_a_forwarded_write(ask_for_the_size);
}

static void reopen_and_close(void)
{
    MUST(H5Fclose(MUST(H5Freopen(file))));
}

Test(reentry, a_late_close_of_a_second_open_does_not_leave_the_file_open)
{
    during_an_uncached_drain(IN_FILTER, filtered_chunks(), reopen_and_close);
    finish_with(1, 2, 3);
    MUST(H5Fclose(create_hooked_file("a.h5", "")));
}

static void close_the_file_and_get_it_back(void)
{
    close_file();
    file = MUST(H5Iget_file_id(sibling));
}

Test(reentry, a_late_close_does_not_free_the_file_under_a_new_identifier)
{
    collect_during_a_drain(by_the_budget, close_the_file_and_get_it_back, false);
}

static herr_t write_elsewhere(hid_t group, const char *name, const H5L_info2_t *info, void *unused)
{
    (void)group, (void)name, (void)info, (void)unused;
    write_elsewhere_later();
    return 1;
}

Test(reentry, an_iteration_does_not_suspend_max_age)
{
    file = create_file("a.h5", access_list("max_age=100ms"));
    dataset = create_contiguous(file, "d");
    other = create_contiguous(create_file("b.h5", access_list("")), "d");
    for (hsize_t at = 0; at < LENGTH; at += PIECE)
        MUST(write_run(dataset, at, PIECE, 1));
    MUST(H5Literate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, write_elsewhere, NULL));
    COUNTER(file, "drains.max_age", >, 0);
}
