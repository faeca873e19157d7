/* Closing in every order, datasets that the connector keeps open, SWMR, and the end of the process.
 */
#include "child.h"
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

SUITE(lifetimes, in_empty_folder);

static void start_pending(hid_t fapl)
{
    file = create_file("a.h5", fapl);
    dataset = create_chunked(file, "d", LENGTH);
    fill_in_pieces(dataset, 1);
}

static hid_t with_degree(H5F_close_degree_t degree)
{
    hid_t fapl = access_list("");
    MUST(H5Pset_fclose_degree(fapl, degree));
    return fapl;
}

/* Leaves /d closed, after a pattern that makes the connector keep it open underneath. */
static void append_by_reopening(hid_t fapl)
{
    file = create_file("a.h5", fapl);
    MUST(H5Dclose(create_chunked(file, "d", 0)));
    for (int i = 0; i < PIECES; i++) {
        dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
        append(dataset, PIECE, 1);
        MUST(H5Dclose(dataset));
    }
    COUNTER(file, "writes_out", <=, PIECES / 8);
}

/* Truncating fails while anything holds the file open. */
static void expect_written_and_closed(void)
{
    expect_on_disk("a.h5", "d", 1);
    EQUAL(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
    MUST(H5Fclose(create_file("a.h5", access_list(""))));
}

Test(lifetimes, a_kept_dataset_blocks_no_close_degree)
{
    for (H5F_close_degree_t degree = H5F_CLOSE_WEAK; degree <= H5F_CLOSE_STRONG; degree++) {
        append_by_reopening(with_degree(degree));
        EQUAL(H5Fget_obj_count(file, H5F_OBJ_ALL), 1);
        MUST(H5Fclose(file));
        expect_written_and_closed();
    }
}

Test(lifetimes, a_kept_dataset_takes_each_opens_name)
{
    char name[16];
    append_by_reopening(access_list(""));
    MUST(H5Lcreate_hard(file, "d", file, "alias", H5P_DEFAULT, H5P_DEFAULT));
    dataset = MUST(H5Dopen2(file, "alias", H5P_DEFAULT));
    MUST(H5Iget_name(dataset, name, sizeof name));
    cr_assert_str_eq(name, "/alias");
    MUST(H5Lmove(file, "alias", file, "moved", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Iget_name(dataset, name, sizeof name));
    cr_assert_str_eq(name, "/moved");
}

Test(lifetimes, a_kept_dataset_takes_each_opens_access_list)
{
    size_t slots, bytes;
    double weight;
    append_by_reopening(access_list(""));
    hid_t dapl = MUST(H5Pcreate(H5P_DATASET_ACCESS));
    MUST(H5Pset_chunk_cache(dapl, 11, 12345, 0.5));
    MUST(H5Pset_efile_prefix(dapl, "elsewhere"));
    dataset = MUST(H5Dopen2(file, "d", dapl));
    MUST(H5Pget_chunk_cache(MUST(H5Dget_access_plist(dataset)), &slots, &bytes, &weight));
    EQUAL(bytes, 12345);
    expect_run(dataset, 0, LENGTH, 1);
}

Test(lifetimes, a_kept_dataset_is_not_found_under_a_name_that_moved_on)
{
    append_by_reopening(access_list(""));
    MUST(H5Lmove(file, "d", file, "old", H5P_DEFAULT, H5P_DEFAULT));
    MUST_FAIL(H5Dopen2(file, "d", H5P_DEFAULT));
    MUST(H5Dclose(create_chunked(file, "d", 7)));
    EQUAL(length_of(MUST(H5Dopen2(file, "d", H5P_DEFAULT))), 7);
    expect_by_name(file, "old", 1);
}

Test(lifetimes, a_kept_dataset_is_freed_when_its_link_is_deleted)
{
    append_by_reopening(access_list(""));
    fill_in_pieces(create_contiguous(file, "last"), 2);
    hssize_t before = MUST(H5Fget_freespace(file));
    MUST(H5Dclose(MUST(H5Dopen2(file, "d", H5P_DEFAULT))));
    MUST(H5Ldelete(file, "d", H5P_DEFAULT));
    EQUAL(H5Fget_freespace(file) - before >= (hssize_t)(CHUNK * sizeof(int)), true);
}

Test(lifetimes, a_lossy_filter_loses_at_close_as_it_does_natively)
{
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Pset_scaleoffset(dcpl, H5Z_SO_FLOAT_DSCALE, 1));
    file = create_file("a.h5", access_list(""));
    dataset = create_dataset(file, "d", H5T_NATIVE_DOUBLE, 1, DIMS(CHUNK), dcpl);
    for (int i = 0; i < PIECES; i++) {
        MUST(write_box(dataset, H5T_NATIVE_DOUBLE, DIMS(i), DIMS(1), H5P_DEFAULT,
                       &(double){i > 1 ? i + 0.04 : 1}));
        MUST(H5Dclose(dataset));
        dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    }
    double *values = read_all(dataset, H5T_NATIVE_DOUBLE);
    EQUAL(lround(values[PIECES - 1] * 100), (PIECES - 1) * 100);
    free(values);
}

/* Opening it makes native call the connector while the dataset's header is protected. */
Test(lifetimes, a_string_attribute_of_a_reopened_file_loses_no_appends)
{
    const char *units = "metres";
    hid_t text = MUST(H5Tcopy(H5T_C_S1));
    MUST(H5Tset_size(text, H5T_VARIABLE));
    file = create_file("a.h5", access_list(""));
    dataset = create_chunked(file, "d", 0);
    hid_t attribute =
        MUST(H5Acreate2(dataset, "units", text, line_of(1), H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Awrite(attribute, text, &units));
    MUST(H5Aclose(attribute));
    close_all();

    file = open_file("a.h5", H5F_ACC_RDWR);
    dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    for (int i = 1; i <= PIECES; i++) {
        append(dataset, PIECE, 1);
        if (i % 8 == 0)
            MUST(H5Aclose(MUST(H5Aopen(dataset, "units", H5P_DEFAULT))));
    }
    COUNTER(file, "writes_out", <=, PIECES / 8);
    close_all();
    expect_written_and_closed();
}

Test(lifetimes, a_dataset_outlives_a_weak_close_of_its_file)
{
    start_pending(with_degree(H5F_CLOSE_WEAK));
    MUST(H5Fclose(file));
    for (int i = 0; i < 8; i++) {
        MUST(write_run(dataset, 0, PIECE, 9));
        MUST(write_run(dataset, 0, PIECE, 1));
    }
    MUST(H5Dclose(dataset));
    expect_written_and_closed();
}

Test(lifetimes, a_group_outlives_its_file_and_datasets_are_reopened_through_it)
{
    file = create_file("a.h5", access_list(""));
    hid_t root = MUST(H5Gopen2(file, "/", H5P_DEFAULT));
    MUST(H5Dclose(create_chunked(file, "d", 0)));
    MUST(H5Fclose(file));
    for (int i = 0; i < PIECES; i++) {
        dataset = MUST(H5Dopen2(root, "d", H5P_DEFAULT));
        append(dataset, PIECE, 1);
        MUST(H5Dclose(dataset));
    }
    MUST(H5Gclose(root));
    expect_written_and_closed();
}

Test(lifetimes, a_file_id_is_made_anew_after_the_close)
{
    start_pending(access_list(""));
    MUST(H5Fclose(file));
    file = MUST(H5Iget_file_id(dataset));
    MUST(write_run(dataset, 0, PIECE, 1));
    close_all();
    expect_written_and_closed();
}

Test(lifetimes, a_semi_close_fails_and_can_be_repeated)
{
    start_pending(with_degree(H5F_CLOSE_SEMI));
    MUST_FAIL(H5Fclose(file));
    MUST(write_run(dataset, 0, PIECE, 1));
    close_all();
    expect_written_and_closed();
}

Test(lifetimes, a_strong_close_closes_the_dataset)
{
    start_pending(with_degree(H5F_CLOSE_STRONG));
    MUST(H5Fclose(file));
    EQUAL(H5Iis_valid(dataset), false);
    expect_written_and_closed();
}

Test(lifetimes, a_reference_keeps_the_file_open_until_it_is_destroyed)
{
    H5R_ref_t reference;
    start_pending(access_list(""));
    MUST(H5Rcreate_object(file, "d", H5P_DEFAULT, &reference));
    close_all();
    dataset = MUST(H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT));
    MUST(write_run(dataset, 0, PIECE, 1));
    MUST(H5Idec_ref(dataset));
    MUST(H5Rdestroy(&reference));
    expect_written_and_closed();
}

Test(lifetimes, a_mounted_file_closes_with_its_parent)
{
    hid_t parent = create_file("b.h5", access_list(""));
    MUST(H5Gclose(MUST(H5Gcreate2(parent, "m", DEFAULTS))));
    file = create_file("a.h5", access_list(""));
    MUST(H5Dclose(create_chunked(file, "d", 0)));
    MUST(H5Fmount(parent, "m", file, H5P_DEFAULT));
    MUST(H5Fclose(file));
    for (int i = 0; i < PIECES; i++) {
        dataset = MUST(H5Dopen2(parent, "m/d", H5P_DEFAULT));
        append(dataset, PIECE, 1);
        MUST(H5Dclose(dataset));
    }
    MUST(H5Fclose(parent));
    expect_written_and_closed();
}

Test(lifetimes, swmr_starts_with_pending_data_and_a_kept_dataset)
{
    append_by_reopening(latest_format());
    dataset = create_chunked(file, "e", LENGTH);
    fill_in_pieces(dataset, 2);
    MUST(H5Fstart_swmr_write(file));
    append(dataset, PIECE, 2);
    expect_run(dataset, 0, LENGTH + PIECE, 2);
    close_all();
    expect_written_and_closed();
}

Test(lifetimes, swmr_flushes_each_of_several_uncached_datasets)
{
    hid_t fapl = latest_format();
    MUST(H5Pset_cache(fapl, 0, 0, 0, 1));
    start_pending(fapl);
    hid_t ids[] = {dataset, create_chunked(file, "e", LENGTH)};
    MUST(H5Fstart_swmr_write(file));
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < PIECES; i++)
            append(ids[i % 2], PIECE, 1);
        MUST(native ? 0 : h5coalesce_drain(file));
        MUST(H5Dflush(ids[1]));
        MUST(H5Drefresh(ids[1]));
        MUST(H5Dflush(ids[0]));
    }
    expect_run(ids[1], LENGTH, 3 * LENGTH / 2, 1);
    MUST(H5Dclose(ids[1]));
    close_all();
    expect_written_and_closed();
}

Test(lifetimes, evict_on_close_with_several_datasets)
{
    hid_t fapl = latest_format();
    MUST(H5Pset_cache(fapl, 0, 0, 0, 1));
    MUST(H5Pset_evict_on_close(fapl, true));
    start_pending(fapl);
    hid_t other = create_chunked(file, "e", LENGTH);
    fill_in_pieces(other, 2);
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    MUST(H5Dclose(dataset));
    append(other, CHUNK, 2);
    MUST(H5Dclose(other));
    MUST(H5Fclose(file));
    expect_on_disk("a.h5", "e", 2);
    expect_written_and_closed();
}

/* HDF5 2.x cannot start a new kind of chunk index once it is terminating. */
static void leave_latest_format_open(const void *unused)
{
    (void)unused;
    start_pending(latest_format());
    hid_t fixed = MUST(H5Dcreate2(file, "fixed", H5T_NATIVE_INT, line_of(LENGTH), H5P_DEFAULT,
                                  chunks_of(1, DIMS(CHUNK)), H5P_DEFAULT));
    fill_in_pieces(fixed, 2);
    for (int start = 0; start < LENGTH; start += PIECE)
        MUST(write_box(fixed, H5T_NATIVE_UINT, DIMS(start), DIMS(PIECE), H5P_DEFAULT,
                       ramp(start + 3, PIECE)));
}

Test(lifetimes, exit_with_nothing_closed)
{
    EQUAL(in_child(leave_latest_format_open, NULL), 0);
    expect_on_disk("a.h5", "d", 1);
    expect_on_disk("a.h5", "fixed", 3);
}

static void leave_a_kept_dataset(const void *unused)
{
    (void)unused;
    append_by_reopening(latest_format());
}

Test(lifetimes, exit_with_a_kept_dataset)
{
    EQUAL(in_child(leave_a_kept_dataset, NULL), 0);
    expect_on_disk("a.h5", "d", 1);
}

Test(lifetimes, closing_the_library_and_using_it_again)
{
    for (int round = 0; round < 2; round++) {
        start_pending(latest_format());
        MUST(H5close());
        expect_on_disk("a.h5", "d", 1);
    }
}

static void write_while_closing(void *unused)
{
    (void)unused;
    for (int start = 0; start < LENGTH; start += PIECE)
        write_run(dataset, start, PIECE, 2);
}

Test(lifetimes, a_write_from_a_library_close_callback)
{
    H5atclose(write_while_closing, NULL);
    start_pending(access_list(""));
    MUST(H5close());
    expect_on_disk("a.h5", "d", 2);
}

static int parent_done[2];

static void wait_for_the_parent(const void *unused)
{
    (void)unused;
    char byte;
    close(parent_done[1]);
    EQUAL(read(parent_done[0], &byte, 1), 0);
}

Test(lifetimes, a_forked_child_does_not_replay_pending_writes)
{
    hid_t fapl = access_list("");
    MUST(H5Pset_sieve_buf_size(fapl, 0));
    file = create_file("a.h5", fapl);
    dataset = create_contiguous(file, "d");
    MUST(write_run(dataset, 0, LENGTH, 1));
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    fill_in_pieces(dataset, 2);
    MUST(pipe(parent_done));
    pid_t child = child_start(wait_for_the_parent, NULL);
    MUST(write_run(dataset, 0, LENGTH, 3));
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    close(parent_done[1]);
    EQUAL(child_wait(child), 0);
    expect_on_disk("a.h5", "d", 3);
}

static void *use_hdf5_and_stay(void *used)
{
    MUST(H5Fget_obj_count(file, H5F_OBJ_ALL));
    MUST(H5Lexists(file, "d", H5P_DEFAULT));
    pthread_barrier_wait(used);
    pause();
    return NULL;
}

static void read_twice_and_vanish(const void *unused)
{
    (void)unused;
    int values[LENGTH];
    for (int round = 0; round < 2; round++) {
        hid_t id = H5Dopen2(file, "d", H5P_DEFAULT);
        if (H5Dread(id, H5T_NATIVE_INT, H5S_BLOCK, line_of(LENGTH), H5P_DEFAULT, values) < 0 ||
            memcmp(values, ramp(1, LENGTH), sizeof values) != 0)
            _exit(EXIT_FAILURE);
        H5Dclose(id);
    }
    _exit(EXIT_SUCCESS);
}

Test(lifetimes, a_child_reads_what_its_threaded_parent_wrote)
{
    pthread_t thread;
    pthread_barrier_t used;
    append_by_reopening(access_list(""));
    EQUAL(pthread_barrier_init(&used, NULL, 2), 0);
    EQUAL(pthread_create(&thread, NULL, use_hdf5_and_stay, &used), 0);
    pthread_barrier_wait(&used);
    EQUAL(in_child(read_twice_and_vanish, NULL), 0);
    expect_by_name(file, "d", 1);
}

static herr_t fork_from_here(hid_t group, const char *name, const H5L_info2_t *info, void *unused)
{
    (void)group, (void)name, (void)info, (void)unused;
    pid_t child = (pid_t)MUST(fork());
    if (child == 0)
        _exit(EXIT_SUCCESS);
    EQUAL(child_wait(child), 0);
    return H5_ITER_CONT;
}

static void *check_the_dataset(void *unused)
{
    expect_run(dataset, 0, LENGTH, 1);
    return unused;
}

Test(lifetimes, a_fork_inside_a_callback_leaves_the_lock_of_hdf5_in_order)
{
    pthread_t thread;
    start_pending(access_list(""));
    MUST(H5Literate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, fork_from_here, NULL));
    EQUAL(pthread_create(&thread, NULL, check_the_dataset, NULL), 0);
    EQUAL(pthread_join(thread, NULL), 0);
}
