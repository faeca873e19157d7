/* Every class of callback reaches the connector below and wraps what comes back. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

SUITE(passthrough, with_pending);

static herr_t sum_attribute(hid_t location, const char *name, const H5A_info_t *info, void *sum)
{
    int value;
    (void)info;
    hid_t attribute = MUST(H5Aopen(location, name, H5P_DEFAULT));
    MUST(H5Aread(attribute, H5T_NATIVE_INT, &value));
    *(int *)sum += value;
    return H5Aclose(attribute);
}

Test(passthrough, attributes)
{
    char name[8];
    int sum = 0;
    for (int i = 1; i <= 3; i++) {
        hid_t attribute = MUST(H5Acreate_by_name(file, "d", (char[]){(char)('a' + i), 0},
                                                 H5T_STD_I16BE, line_of(1), DEFAULTS));
        MUST(H5Awrite(attribute, H5T_NATIVE_INT, &i));
        MUST(H5Aclose(attribute));
    }
    MUST(H5Arename(dataset, "b", "z"));
    MUST(H5Adelete_by_name(file, "d", "c", H5P_DEFAULT));
    MUST(H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_INC, NULL, sum_attribute, &sum));
    EQUAL(sum, 4);
    hid_t last =
        MUST(H5Aopen_by_idx(file, "d", H5_INDEX_NAME, H5_ITER_DEC, 0, H5P_DEFAULT, H5P_DEFAULT));
    proven(last, !native);
    MUST(H5Aget_name(last, sizeof name, name));
    cr_assert_str_eq(name, "z");
    EQUAL(H5Aget_storage_size(last), 2);
    EQUAL(H5Tequal(MUST(H5Aget_type(last)), H5T_STD_I16BE), true);
}

Test(passthrough, groups)
{
    H5G_info_t info;
    hid_t group = MUST(H5Gcreate_anon(file, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Olink(group, file, "g", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Olink(dataset, group, "d", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Gflush(group));
    MUST(H5Grefresh(group));
    MUST(H5Gget_info(group, &info));
    EQUAL(info.nlinks, 1);
    MUST(H5Pclose(MUST(H5Gget_create_plist(group))));
    proven(group, !native);
    expect_by_name(group, "d", 1);
}

static herr_t count_link(hid_t group, const char *name, const H5L_info2_t *info, void *count)
{
    (void)name, (void)info;
    proven(group, !native);
    ++*(int *)count;
    return 0;
}

Test(passthrough, links)
{
    char target[8];
    int count = 0;
    hid_t group = MUST(H5Gcreate2(file, "g", DEFAULTS));
    MUST(H5Lcreate_hard(file, "d", H5L_SAME_LOC, "one", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lcreate_hard(H5L_SAME_LOC, "/d", group, "two", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lcreate_soft("/d", group, "soft", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lcopy(group, "soft", file, "copied", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lmove(H5L_SAME_LOC, "two", group, "three", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lmove(file, "one", H5L_SAME_LOC, "g/four", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Lget_val(file, "copied", target, sizeof target, H5P_DEFAULT));
    cr_assert_str_eq(target, "/d");
    MUST(H5Ldelete_by_idx(file, "g", H5_INDEX_NAME, H5_ITER_INC, 1, H5P_DEFAULT));
    MUST(H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_INC, count_link, &count));
    EQUAL(count, 5);
    expect_by_name(group, "four", 1);
}

Test(passthrough, committed_types)
{
    hid_t type = MUST(H5Tcopy(H5T_STD_I64BE));
    MUST(H5Tcommit2(file, "type", type, DEFAULTS));
    MUST(H5Tflush(type));
    MUST(H5Trefresh(type));
    MUST(H5Tclose(type));
    type = MUST(H5Topen2(file, "type", H5P_DEFAULT));
    MUST(H5Pclose(MUST(H5Tget_create_plist(type))));
    hid_t id = create_dataset(file, "e", type, 1, DIMS(LENGTH), H5P_DEFAULT);
    MUST(H5Tclose(type));
    fill_in_pieces(id, 2);
    type = MUST(H5Dget_type(id));
    EQUAL(H5Tcommitted(type), true);
    proven(type, !native);
    MUST(H5Tclose(type));
    EQUAL(H5Fget_obj_count(file, H5F_OBJ_DATATYPE), 0);
    MUST(H5Dclose(id));
    close_all();
    expect_on_disk("a.h5", "e", 2);
    MUST(H5Fclose(create_file("a.h5", access_list(""))));
}

Test(passthrough, an_anonymous_dataset_is_linked_later)
{
    hid_t id =
        MUST(H5Dcreate_anon(file, H5T_NATIVE_INT, line_of(LENGTH), H5P_DEFAULT, H5P_DEFAULT));
    fill_in_pieces(id, 2);
    MUST(H5Olink(id, file, "e", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Dclose(id));
    close_all();
    expect_on_disk("a.h5", "e", 2);
}

Test(passthrough, tokens)
{
    H5O_info2_t info, root;
    H5O_token_t parsed;
    char *text;
    int order;
    MUST(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
    MUST(H5Oget_info3(file, &root, H5O_INFO_BASIC));
    MUST(H5Otoken_to_str(dataset, &info.token, &text));
    MUST(H5Otoken_from_str(file, text, &parsed));
    MUST(H5free_memory(text));
    MUST(H5Otoken_cmp(file, &parsed, &info.token, &order));
    EQUAL(order, 0);
    MUST(H5Otoken_cmp(file, &parsed, &root.token, &order));
    EQUAL(order != 0, true);
}

Test(passthrough, blobs_are_stored_replaced_and_measured)
{
    hsize_t bytes;
    hid_t type = MUST(H5Tvlen_create(H5T_NATIVE_INT));
    hid_t id = create_dataset(file, "e", type, 1, DIMS(3), H5P_DEFAULT);
    for (size_t length = 1; length <= 4; length++)
        MUST(write_box(id, type, DIMS(length % 2), DIMS(1), H5P_DEFAULT,
                       &(hvl_t){length, ramp(10, length)}));
    MUST(H5Dvlen_get_buf_size(id, type, line_of(3), &bytes));
    EQUAL(bytes, 7 * sizeof(int));
    hvl_t *values = read_all(id, type);
    EQUAL(((int *)values[0].p)[3], 13);
    EQUAL(values[2].len, 0);
    MUST(H5Treclaim(type, line_of(3), H5P_DEFAULT, values));
    free(values);
}

Test(passthrough, region_references)
{
    H5R_ref_t written, read;
    hid_t id = create_dataset(file, "e", H5T_STD_REF, 1, DIMS(1), H5P_DEFAULT);
    append(dataset, PIECE, 1);
    MUST(H5Rcreate_region(file, "d", run_in(dataset, LENGTH, PIECE), H5P_DEFAULT, &written));
    MUST(H5Dwrite(id, H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, &written));
    MUST(H5Dread(id, H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, &read));
    hid_t region = MUST(H5Ropen_region(&read, H5P_DEFAULT, H5P_DEFAULT));
    EQUAL(H5Sget_select_npoints(region), PIECE);
    EQUAL(H5Sget_simple_extent_npoints(region), LENGTH + PIECE);
    MUST(H5Rdestroy(&written));
    MUST(H5Rdestroy(&read));
}

/* Old-style region references read the extent from the file, not from a handle. */
Test(passthrough, an_old_region_reference_sees_the_pending_extent)
{
    hdset_reg_ref_t reference;
    append(dataset, PIECE, 1);
    MUST(H5Rcreate(&reference, file, "d", H5R_DATASET_REGION, run_in(dataset, LENGTH, PIECE)));
    hid_t region = MUST(H5Rget_region(file, H5R_DATASET_REGION, &reference));
    EQUAL(H5Sget_simple_extent_npoints(region), LENGTH + PIECE);
}

static herr_t count_object(hid_t location, const char *name, const H5O_info2_t *info, void *count)
{
    if (info->type == H5O_TYPE_DATASET)
        expect_by_name(location, name, 1);
    ++*(int *)count;
    return 0;
}

Test(passthrough, objects)
{
    char comment[16];
    int count = 0;
    hbool_t corked;
    H5O_info2_t info;
    MUST(H5Oset_comment(dataset, "hello"));
    MUST(H5Oget_comment_by_name(file, "d", comment, sizeof comment, H5P_DEFAULT));
    cr_assert_str_eq(comment, "hello");
    MUST(H5Oincr_refcount(dataset));
    MUST(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
    EQUAL(info.rc, 2);
    MUST(H5Odecr_refcount(dataset));
    MUST(H5Odisable_mdc_flushes(dataset));
    MUST(H5Oare_mdc_flushes_disabled(dataset, &corked));
    EQUAL(corked, true);
    MUST(H5Oenable_mdc_flushes(dataset));
    EQUAL(H5Oexists_by_name(file, "d", H5P_DEFAULT), true);
    MUST(H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, count_object, &count, H5O_INFO_BASIC));
    EQUAL(count, 2);
    proven(MUST(H5Oopen_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT)), !native);
}

Test(passthrough, files)
{
    unsigned long numbers[2];
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    hid_t again = MUST(H5Freopen(file)), ids[4];
    proven(again, !native);
    MUST(H5Fget_fileno(file, &numbers[0]));
    MUST(H5Fget_fileno(again, &numbers[1]));
    EQUAL(numbers[0], numbers[1]);
    MUST(H5Fget_mdc_config(file, &config));
    MUST(H5Fset_mdc_config(file, &config));
    MUST(H5Pclose(MUST(H5Fget_create_plist(file))));
    EQUAL(H5Fget_obj_ids(file, H5F_OBJ_DATASET, 4, ids), 1);
    EQUAL(ids[0], dataset);
    MUST(H5Fclose(create_file("b.h5", MUST(H5Fget_access_plist(file)))));
}

Test(passthrough, probing_and_deleting_a_file)
{
    close_all();
    FILE *text = fopen("notes.txt", "w");
    cr_assert(text && fputs("not HDF5", text) >= 0 && fclose(text) == 0);
    EQUAL(H5Fis_accessible("a.h5", access_list("")), true);
    EQUAL(H5Fis_accessible("notes.txt", access_list("")), false);
    MUST_FAIL(H5Fdelete("notes.txt", access_list("")));
    MUST(H5Fdelete("a.h5", access_list("")));
    MUST_FAIL(access("a.h5", F_OK));
}

Test(passthrough, native_only_calls_work_and_async_is_not_claimed)
{
    hbool_t is_native;
    uint64_t flags, supported;
    H5O_info1_t info;
    MUST(H5VLobject_is_native(dataset, &is_native));
    EQUAL(is_native, true);
    MUST(H5Oget_info2(dataset, &info, H5O_INFO_BASIC));
    expect_run(MUST(H5Oopen_by_addr(file, info.addr)), 0, LENGTH, 1);
    MUST(H5Pget_vol_cap_flags(access_list(""), &flags));
    EQUAL(flags & (H5VL_CAP_FLAG_DATASET_BASIC | H5VL_CAP_FLAG_ASYNC), H5VL_CAP_FLAG_DATASET_BASIC);
    MUST(H5VLquery_optional(dataset, H5VL_SUBCLS_DATASET, H5VL_NATIVE_DATASET_CHUNK_READ,
                            &supported));
    EQUAL(supported & H5VL_OPT_QUERY_SUPPORTED, H5VL_OPT_QUERY_SUPPORTED);
}

Test(passthrough, an_unknown_operation_drains_everything_and_fails_as_native_does)
{
    H5VL_optional_args_t unknown = {0};
    MUST(H5VLregister_opt_operation(H5VL_SUBCLS_GROUP, "test.unknown", &unknown.op_type));
    MUST_FAIL(H5VLgroup_optional_op(MUST(H5Gopen2(file, "/", H5P_DEFAULT)), &unknown, H5P_DEFAULT,
                                    H5ES_NONE));
    COUNTER(file, "bytes_out", >=, LENGTH * sizeof(int));
}

SUITE(selecting, in_empty_folder);

static void expect_active_by_default(void)
{
    file = create_file("a.h5", H5P_DEFAULT);
    dataset = create_chunked(file, "d", LENGTH);
    fill_in_pieces(dataset, 1);
    close_all();
    EQUAL(H5Fis_accessible("a.h5", H5P_DEFAULT), true);
    expect_on_disk("a.h5", "d", 1);
}

Test(selecting, the_bare_name_in_the_environment)
{
    needs_connector();
    setenv("HDF5_VOL_CONNECTOR", "coalesce", 1);
    expect_active_by_default();
}

Test(selecting, options_in_the_environment)
{
    needs_connector();
    setenv("HDF5_VOL_CONNECTOR", "coalesce budget=1MiB;under_vol=0;under_info={}", 1);
    expect_active_by_default();
}

Test(selecting, registering_by_name_with_no_info)
{
    uint64_t flags;
    needs_connector();
    hid_t fapl = MUST(H5Pcreate(H5P_FILE_ACCESS));
    MUST(H5Pset_vol(fapl, MUST(H5VLregister_connector_by_name("coalesce", H5P_DEFAULT)), NULL));
    MUST(H5Pget_vol_cap_flags(fapl, &flags));
    fill_in_pieces(create_contiguous(create_file("a.h5", fapl), "d"), 1);
    EQUAL(H5Pequal(fapl, MUST(H5Pcopy(fapl))), true);
}
