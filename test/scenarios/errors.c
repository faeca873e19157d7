/* What native rejects is rejected at that call, with native's error stack. */
#include "support.h"

SUITE(errors, with_pending);

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *innermost)
{
    if (depth == 0)
        *(H5E_error2_t *)innermost = *error;
    return 0;
}

/* h5py chooses its exception by the innermost entry. */
static void expect_cause(const char *text)
{
    H5E_error2_t innermost = {.desc = "an empty error stack"};
    MUST(H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &innermost));
    cr_assert(strstr(innermost.desc, text), "the cause is \"%s\"", innermost.desc);
}

static void expect_rejected(herr_t status, const char *cause)
{
    MUST_FAIL(status);
    expect_cause(cause);
    EQUAL(length_of(dataset), LENGTH);
    close_all();
    expect_on_disk("a.h5", "d", 1);
}

Test(errors, unequal_counts)
{
    hid_t space = run_in(dataset, 0, 4), memory = line_of(5);
    expect_rejected(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, ramp(0, 5)),
                    "different number of elements");
}

Test(errors, a_selection_past_the_extent)
{
    expect_rejected(write_run(dataset, LENGTH - 1, 2, 0), "not within extent");
}

Test(errors, an_offset_past_the_extent)
{
    hid_t space = run_in(dataset, 0, 4);
    MUST(H5Soffset_simple(space, &(hssize_t){LENGTH - 3}));
    expect_rejected(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, ramp(0, 4)),
                    "not within extent");
}

Test(errors, an_offset_before_the_origin)
{
    hid_t space = run_in(dataset, 0, 4);
    MUST(H5Soffset_simple(space, &(hssize_t){-1}));
    expect_rejected(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, ramp(0, 4)),
                    "not within extent");
}

Test(errors, a_memory_selection_past_its_extent)
{
    hid_t space = run_in(dataset, 0, 4), memory = line_of(4);
    MUST(H5Sselect_hyperslab(memory, H5S_SELECT_SET, DIMS(1), NULL, DIMS(4), NULL));
    expect_rejected(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, ramp(0, 5)),
                    "not within extent");
}

Test(errors, no_buffer)
{
    expect_rejected(write_box(dataset, H5T_NATIVE_INT, DIMS(0), DIMS(4), H5P_DEFAULT, NULL),
                    "no input buffer");
}

Test(errors, no_conversion_path)
{
    expect_rejected(write_box(dataset, H5T_C_S1, DIMS(0), DIMS(4), H5P_DEFAULT, "text"),
                    "no appropriate function");
}

Test(errors, block_as_the_file_space)
{
    expect_rejected(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_BLOCK, H5P_DEFAULT, ramp(0, 9)),
                    "H5S_BLOCK");
}

#ifdef H5_HAVE_PARALLEL
Test(errors, a_collective_write_to_a_serial_file)
{
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE));
    expect_rejected(write_box(dataset, H5T_NATIVE_INT, DIMS(0), DIMS(4), dxpl, ramp(0, 4)),
                    "collective access");
}
#endif

Test(errors, a_read_only_file)
{
    close_all();
    file = open_file("a.h5", H5F_ACC_RDONLY);
    dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    for (int i = 0; i < 8; i++) {
        MUST_FAIL(H5Dset_extent(dataset, DIMS(LENGTH + 1)));
        MUST_FAIL(write_run(dataset, 0, 4, 0));
    }
    expect_rejected(write_run(dataset, 0, 4, 0), "no write intent");
}

Test(errors, growth_past_the_maximum_or_of_a_contiguous_dataset)
{
    hid_t space = MUST(H5Screate_simple(1, DIMS(LENGTH), DIMS(LENGTH + 5)));
    hid_t ids[] = {MUST(H5Dcreate2(file, "e", H5T_NATIVE_INT, space, H5P_DEFAULT,
                                   chunks_of(1, DIMS(CHUNK)), H5P_DEFAULT)),
                   create_contiguous(file, "f")};
    for (int i = 0; i < 2; i++) {
        fill_in_pieces(ids[i], 2);
        MUST_FAIL(H5Dset_extent(ids[i], DIMS(LENGTH + 6)));
        EQUAL(length_of(ids[i]), LENGTH);
    }
}

static size_t pass_through(unsigned flags, size_t count, const unsigned *values, size_t bytes,
                           size_t *room, void **buffer)
{
    (void)flags, (void)count, (void)values, (void)room, (void)buffer;
    return bytes;
}

Test(errors, a_filter_that_is_no_longer_there)
{
    H5Z_class2_t filter = {H5Z_CLASS_T_VERS, 300, 1, 1, "test", NULL, NULL, pass_through};
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Zregister(&filter));
    MUST(H5Pset_filter(dcpl, filter.id, H5Z_FLAG_MANDATORY, 0, NULL));
    MUST(H5Dclose(create_dataset(file, "e", H5T_NATIVE_INT, 1, DIMS(0), dcpl)));
    for (int i = 0; i < PIECES; i++) {
        hid_t id = MUST(H5Dopen2(file, "e", H5P_DEFAULT));
        append(id, PIECE, 2);
        MUST(H5Dclose(id));
    }
    MUST(H5Zunregister(filter.id));
    hid_t id = MUST(H5Dopen2(file, "e", H5P_DEFAULT));
    for (int i = 0; i < 8; i++)
        MUST_FAIL(write_run(id, 0, 4, 0));
    MUST(H5Dclose(id));
    MUST(H5Zregister(&filter));
    expect_by_name(file, "e", 2);
}

Test(errors, a_missing_file)
{
    MUST_FAIL(H5Fopen("missing.h5", H5F_ACC_RDWR, access_list("")));
    expect_cause("errno = 2");
}

Test(errors, an_existing_file)
{
    close_all();
    MUST_FAIL(H5Fcreate("a.h5", H5F_ACC_EXCL, H5P_DEFAULT, access_list("")));
    expect_cause("errno = 17");
}

Test(errors, missing_objects)
{
    MUST_FAIL(H5Dopen2(file, "missing", H5P_DEFAULT));
    expect_cause("doesn't exist");
    MUST_FAIL(H5Gopen2(file, "missing", H5P_DEFAULT));
    expect_cause("doesn't exist");
    MUST_FAIL(H5Topen2(file, "missing", H5P_DEFAULT));
    expect_cause("doesn't exist");
    MUST_FAIL(H5Oopen(file, "missing", H5P_DEFAULT));
    expect_cause("doesn't exist");
    MUST_FAIL(H5Aopen(dataset, "missing", H5P_DEFAULT));
    expect_cause("can't locate attribute");
    MUST_FAIL(H5Ocopy(file, "missing", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    expect_cause("doesn't exist");
}

Test(errors, a_name_that_is_taken)
{
    hid_t space = line_of(1);
    expect_rejected((herr_t)H5Dcreate2(file, "d", H5T_NATIVE_INT, space, DEFAULTS),
                    "already exists");
}

static herr_t count_report(hid_t stack, void *reports)
{
    (void)stack;
    ++*(int *)reports;
    return 0;
}

Test(errors, a_failure_is_reported_once_and_a_success_never)
{
    int reports = 0;
    MUST(H5Eset_auto2(H5E_DEFAULT, count_report, &reports));
    MUST_FAIL(write_box(dataset, H5T_C_S1, DIMS(0), DIMS(4), H5P_DEFAULT, "text"));
    EQUAL(reports, 1);
    MUST_FAIL(write_run(dataset, LENGTH, 1, 0));
    EQUAL(reports, 2);
    append(dataset, PIECE, 1);
    EQUAL(H5Eget_num(H5E_DEFAULT), 0);
    close_all();
    EQUAL(reports, 2);
}

Test(errors, an_unselected_plugin_does_not_disturb_a_failed_open)
{
    MUST_FAIL(H5Fopen("missing.h5", H5F_ACC_RDWR, H5P_DEFAULT));
    expect_cause("errno = 2");
    /* This file is accessible, so HDF5 would retry through any plugin that claimed it. */
    hid_t fapl = MUST(H5Pcreate(H5P_FILE_ACCESS));
    MUST(H5Pset_fclose_degree(fapl, H5F_CLOSE_STRONG));
    MUST_FAIL(H5Fopen("a.h5", H5F_ACC_RDWR, fapl));
    expect_cause("close degree");
}
