#include "connector.h"
#include "error_stack.h"

#include <criterion/criterion.h>
#include <h5coalesce.h>

static hid_t access_list;

static void start(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    access_list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access_list, 1 << 16, false);
}

TestSuite(api, .init = start);

static void expect_failure(herr_t status, const char *cause)
{
    cr_expect_lt(status, 0);
    cr_expect(error_mentions(cause), "the error stack lacks '%s'", cause);
}

Test(api, any_object_stands_for_its_file)
{
    cr_assert_geq(h5coalesce_set_fapl(access_list, NULL), 0);
    hid_t file = H5Fcreate("a", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    hid_t other = H5Fcreate("b", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    hid_t group = H5Gopen2(file, "/", H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &(hsize_t){50}, NULL);
    hid_t dataset =
        H5Dcreate2(file, "d", H5T_NATIVE_HSIZE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t i = 0; i < 20; i++) {
        H5Sselect_elements(space, H5S_SELECT_SET, 1, &i);
        cr_assert_geq(H5Dwrite(dataset, H5T_NATIVE_HSIZE, H5S_BLOCK, space, H5P_DEFAULT, &i), 0);
    }
    cr_expect_lt(counter(file, "bytes_out"), 160);
    cr_expect_geq(h5coalesce_drain(group), 0);
    cr_expect_geq(counter(dataset, "bytes_out"), 160);
    cr_expect_eq(counter(group, "writes_in"), 20);
    cr_expect_eq(counter(file, "drains.request"), 1);
    cr_expect_gt(counter(file, "peak_memory"), 0);
    cr_expect_eq(counter(other, "writes_in"), 0);
}

Test(api, a_bad_option_is_named_and_leaves_the_list_alone)
{
    expect_failure(h5coalesce_set_fapl(access_list, "budget=1"), "bad value '1' for budget");
    proven(H5Fcreate("a", H5F_ACC_TRUNC, H5P_DEFAULT, access_list), false);
}

Test(api, bad_arguments_fail)
{
    uint64_t value;
    hid_t native = H5Fcreate("native", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    cr_assert_geq(h5coalesce_set_fapl(access_list, ""), 0);
    hid_t file = H5Fcreate("a", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    expect_failure(h5coalesce_get_counter(file, "writes", &value), "writes");
    cr_expect_lt(h5coalesce_get_counter(file, NULL, &value), 0);
    cr_expect_lt(h5coalesce_get_counter(file, "writes_in", NULL), 0);
    cr_expect_lt(h5coalesce_get_counter(native, "writes_in", &value), 0);
    cr_expect_lt(h5coalesce_drain(native), 0);
    cr_expect_lt(h5coalesce_drain(H5I_INVALID_HID), 0);
    cr_expect_lt(h5coalesce_set_fapl(file, NULL), 0);
}
