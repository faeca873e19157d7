/* H5Dwrite and H5Dread with CUDA memory, case by case. */
#include "support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 1 << 20,
    BYTES = COUNT * sizeof(int)
};

static hid_t file, dataset;
static int *host;
static void *device;

static void open_dataset(void)
{
    file = scratch_file("budget=2MiB");
    dataset = create_dataset(file, H5T_NATIVE_INT, 1, &(hsize_t){COUNT}, NULL, 0);
    host = pattern(BYTES, 1);
}

static void set_up(void)
{
    gpu_start();
    open_dataset();
    device = gpu_upload(host, BYTES);
}

static void tear_down(void)
{
    free(host);
    H5close();
}

TestSuite(transfers, .init = set_up, .fini = tear_down);
TestSuite(late, .init = open_dataset, .fini = tear_down);

static herr_t write_all(const void *buffer)
{
    return H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
}

static herr_t read_all(void *buffer)
{
    return H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
}

static bool file_holds(const void *expected, size_t bytes)
{
    void *stored = malloc(BYTES);
    bool equal = read_all(stored) >= 0 && memcmp(stored, expected, bytes) == 0;
    free(stored);
    return equal;
}

static void need_standin(void)
{
    if (!gpu.standin)
        cr_skip_test("needs the stand-in");
}

Test(late, cuda_may_be_loaded_after_the_first_write)
{
    cr_assert_geq(write_all(host), 0);
    gpu_load();
    cr_assert_geq(write_all(host), 0);
    gpu_start();
    cr_assert_geq(write_all(gpu_upload(memset(host, 7, BYTES), BYTES)), 0);
    cr_assert(file_holds(host, BYTES));
}

Test(transfers, small_writes_are_merged_and_the_buffer_is_free_at_once)
{
    enum {
        RECORDS = 500,
        RECORD = 25
    };
    for (hsize_t i = 0; i < RECORDS; i++) {
        CU(cuMemsetD8Async(gpu_address(device), (unsigned char)i, sizeof(int[RECORD]), NULL));
        memset(host + i * RECORD, (int)i, sizeof(int[RECORD]));
        hid_t space = select_1d(COUNT, i * RECORD, 1, RECORD);
        cr_assert_geq(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, device), 0);
        H5Sclose(space);
    }
    cr_assert(file_holds(host, sizeof(int[RECORDS][RECORD])));
    cr_assert_eq(counter(file, "writes_in"), RECORDS);
    cr_assert_leq(counter(file, "writes_out"), 3);
    cr_assert(!gpu.standin || gpu.standin->registrations == 1);
}

Test(transfers, a_large_write_and_read_stay_inside_the_budget)
{
    cr_assert_geq(write_all(device), 0);
    CU(cuMemsetD8Async(gpu_address(device), 0, BYTES, NULL));
    cr_assert_geq(read_all(device), 0);
    cr_assert(!gpu.standin || gpu.standin->pending == 0);
    cr_assert(device_equals(device, host, BYTES));
    cr_assert(file_holds(host, BYTES));
    cr_assert_leq(counter(file, "peak_memory"), 2 << 20);
}

static unsigned conversions_during_a_copy;

static H5T_conv_ret_t note_overlap(H5T_conv_except_t kind, hid_t from, hid_t to, void *source,
                                   void *target, void *unused)
{
    (void)kind, (void)from, (void)to, (void)source, (void)target, (void)unused;
    conversions_during_a_copy += gpu.standin->pending > 0;
    return H5T_CONV_UNHANDLED;
}

Test(transfers, the_next_piece_is_copied_while_one_is_written)
{
    need_standin();
    hid_t dxpl = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_type_conv_cb(dxpl, note_overlap, NULL);
    dataset = create_dataset(file, H5T_NATIVE_SCHAR, 1, &(hsize_t){COUNT}, NULL, 0);
    cr_assert_geq(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, dxpl, device), 0);
    cr_assert_gt(conversions_during_a_copy, COUNT / 2);
}

Test(transfers, every_kind_of_memory_waits_for_earlier_work)
{
    CUdeviceptr buffers[4] = {gpu_address(device)};
    void *pinned;
    CU(cuMemAllocAsync(&buffers[1], BYTES, NULL));
    CU(cuMemAllocManaged(&buffers[2], BYTES, CU_MEM_ATTACH_GLOBAL));
    CU(cuMemHostAlloc(&pinned, BYTES, 0));
    buffers[3] = gpu_address(pinned);
    for (unsigned char i = 0; i < 4; i++) {
        CU(cuMemsetD8Async(buffers[i], i + 1, BYTES, NULL));
        cr_assert_geq(write_all(gpu_pointer(buffers[i])), 0);
        cr_assert(file_holds(memset(host, i + 1, BYTES), BYTES), "kind %d", i);

        CU(cuMemsetD8Async(buffers[i], 0, BYTES, NULL));
        cr_assert_geq(read_all(gpu_pointer(buffers[i])), 0);
        CU(cuStreamSynchronize(NULL));
        cr_assert(i < 2 ? device_equals(gpu_pointer(buffers[i]), host, BYTES)
                        : memcmp(gpu_pointer(buffers[i]), host, BYTES) == 0);
    }
}

Test(transfers, the_current_context_is_neither_needed_nor_changed)
{
    CUcontext contexts[2] = {NULL}, after;
    CUdeviceptr pooled;
    CU(cuMemAllocAsync(&pooled, BYTES, NULL));
    CU(cuStreamSynchronize(NULL));
    CU(cuCtxCreate_v2(&contexts[1], 0, 0));
    for (int i = 0; i < 2; i++) {
        CU(cuCtxSetCurrent(contexts[i]));
        cr_assert_geq(write_all(device), 0);
        cr_assert_geq(read_all(gpu_pointer(pooled)), 0);
        cr_assert_geq(write_all(gpu_pointer(pooled)), 0);
        cr_assert(file_holds(host, BYTES));
        CU(cuCtxGetCurrent(&after));
        cr_assert_eq(after, contexts[i]);
    }
    /* The program's, and the one that the connector keeps. */
    cr_assert(!gpu.standin || gpu.standin->primary_references == 2);
}

/* A pool's memory belongs to no context, and outlives the program's hold on the primary one. */
Test(late, a_thread_without_a_context_never_resets_the_primary_one)
{
    CUdeviceptr pooled;
    gpu_start();
    CU(cuMemAllocAsync(&pooled, BYTES, NULL));
    CU(cuStreamSynchronize(NULL));
    CU(cuCtxSetCurrent(NULL));
    CU(cuDevicePrimaryCtxRelease_v2(0));
    unsigned resets = gpu.standin ? gpu.standin->primary_resets : 0;
    cr_assert_geq(write_all(host), 0);
    for (int round = 0; round < 3; round++) {
        cr_assert_geq(read_all(gpu_pointer(pooled)), 0);
        cr_assert_geq(write_all(gpu_pointer(pooled)), 0);
    }
    cr_assert(file_holds(host, BYTES));
    cr_assert(!gpu.standin || gpu.standin->primary_resets == resets);
    cr_assert(!gpu.standin || gpu.standin->primary_references == 1);
}

Test(transfers, writes_survive_a_device_reset_and_a_refusal_to_pin)
{
    cr_assert_geq(write_all(device), 0);
    CU(cuDevicePrimaryCtxReset_v2(0));
    gpu_start();
    if (gpu.standin)
        gpu.standin->refuse_pinning = true;
    cr_assert_geq(write_all(gpu_upload(memset(host, 3, BYTES), BYTES)), 0);
    cr_assert(file_holds(host, BYTES));
}

Test(transfers, a_read_keeps_what_hdf5_does_not_fill)
{
    hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);
    dataset = H5Dcreate2(file, "unwritten", H5T_NATIVE_INT, H5Dget_space(dataset), H5P_DEFAULT,
                         dcpl, H5P_DEFAULT);
    cr_assert_geq(read_all(device), 0);
    cr_assert(device_equals(device, host, BYTES));
}

Test(transfers, scalars_and_elements_larger_than_the_budget_work)
{
    const hid_t types[] = {H5T_NATIVE_DOUBLE, H5Tcreate(H5T_OPAQUE, BYTES)};
    for (int i = 0; i < 2; i++) {
        dataset = create_dataset(file, types[i], 0, NULL, NULL, 0);
        cr_assert_geq(H5Dwrite(dataset, types[i], H5S_ALL, H5S_ALL, H5P_DEFAULT, device), 0);
        CU(cuMemsetD8Async(gpu_address(device), 0, H5Tget_size(types[i]), NULL));
        cr_assert_geq(H5Dread(dataset, types[i], H5S_ALL, H5S_ALL, H5P_DEFAULT, device), 0);
        cr_assert(device_equals(device, host, BYTES));
    }
}

Test(transfers, a_selection_in_the_transfer_properties_works)
{
    hid_t dxpl = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dataset_io_hyperslab_selection(dxpl, 1, H5S_SELECT_SET, &(hsize_t){0}, NULL,
                                          &(hsize_t){100}, NULL);
    cr_assert_geq(
        H5Dwrite(dataset, H5T_NATIVE_INT, select_1d(COUNT, 9, 1, 100), H5S_PLIST, dxpl, device), 0);
    cr_assert(file_holds(host + 9, sizeof(int[100])));
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    cr_assert_lt(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_PLIST, dxpl, device), 0);
    cr_assert(error_mentions("H5S_PLIST"));
}

Test(transfers, variable_length_data_is_refused_clearly)
{
    hid_t string = H5Tcopy(H5T_C_S1), record = H5Tcreate(H5T_COMPOUND, 32);
    H5Tset_size(string, H5T_VARIABLE);
    H5Tinsert(record, "names", 8, H5Tarray_create2(string, 1, &(hsize_t){2}));
    const hid_t types[] = {string, H5Tvlen_create(H5T_NATIVE_INT), record, H5T_STD_REF};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    for (int i = 0; i < 4; i++) {
        dataset = create_dataset(file, types[i], 1, &(hsize_t){4}, NULL, 0);
        cr_assert_lt(H5Dwrite(dataset, types[i], H5S_ALL, H5S_ALL, H5P_DEFAULT, device), 0);
        cr_assert(error_mentions("variable-length") && error_mentions("device memory"));
        cr_assert_lt(H5Dread(dataset, types[i], H5S_ALL, H5S_ALL, H5P_DEFAULT, device), 0);
        cr_assert(error_mentions("variable-length"));
    }
}

Test(transfers, a_bad_selection_is_refused_before_anything_is_written)
{
    cr_assert_geq(write_all(memset(host, 0, BYTES)), 0);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t inside = select_1d(COUNT, 0, 1, COUNT - 1), outside = select_1d(COUNT, 2, 1, COUNT - 1);
    const hid_t pairs[][2] = {{inside, H5S_ALL}, {inside, outside}, {outside, inside}};
    for (int i = 0; i < 3; i++) {
        cr_assert_lt(
            H5Dwrite(dataset, H5T_NATIVE_INT, pairs[i][0], pairs[i][1], H5P_DEFAULT, device), 0);
        cr_assert(error_mentions(i ? "extent" : "number of elements"));
    }
    cr_assert_lt(H5Dwrite(dataset, H5T_C_S1, H5S_ALL, H5S_ALL, H5P_DEFAULT, device), 0);
    cr_assert(error_mentions("datatype"));
    cr_assert(file_holds(host, BYTES));
}

Test(transfers, a_failed_copy_fails_the_call_and_nothing_after_it)
{
    need_standin();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    for (unsigned nth = 1; nth <= 8; nth++) {
        gpu.standin->fail_copy = gpu.standin->copies + (nth + 1) / 2;
        cr_assert_lt(nth % 2 ? write_all(device) : read_all(device), 0);
        cr_assert(error_mentions("unspecified launch failure"));
        cr_assert_eq(gpu.standin->pending, 0);
        gpu.standin->fail_copy = 0;
        cr_assert_geq(write_all(device), 0);
    }
    cr_assert(file_holds(host, BYTES));
    cr_assert_lt(write_all(gpu_upload(host, 100)), 0, "the buffer is shorter than the selection");
}
