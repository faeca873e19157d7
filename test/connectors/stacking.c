/* The connector over others: it passes their options on, and uses only what they have. */
#include "error_stack.h"
#include "flaky.h"
#include "workload.h"

#include <H5VLpassthru.h>
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

/* HDF5's passthrough overruns a buffer if it has an info of its own to pass on. */
#define OVER_PASSTHROUGH(value) "under_vol=1;under_info={under_vol=" #value ";under_info={}}"
#define OVER_COALESCE(options) "under_vol=471;under_info={" options "}"

SCRATCH_SUITE(stacking);

/* Checks the data at two budgets, and returns whether writes were merged at the default one. */
static bool runs_exactly(const char *stack, bool never_reads)
{
    static const char *const budgets[] = {"budget=64KiB;", ""};
    bool merged = false;
    for (int i = 0; i < 2; i++) {
        char options[256];
        snprintf(options, sizeof options, "%s%s", budgets[i], stack);
        struct workload run = {options, .steps = 100, .step_rows = 1, .never_reads = never_reads};
        workload_run(&run);
        cr_assert_eq(run.failed_writes + run.failed_dataset_closes + run.failed_others, 0, "%s",
                     options);
        cr_assert_eq(workload_losses(&run), 0, "%s", options);
        cr_assert_geq(run.writes_in, 500);
        merged = run.writes_out < run.writes_in / 4;
    }
    return merged;
}

Test(stacking, merges_over_the_built_in_passthrough)
{
    MUST(H5VL_PASSTHRU);
    cr_assert(runs_exactly(OVER_PASSTHROUGH(0), false));
}

Test(stacking, finds_the_built_in_passthrough_unregistered)
{
    cr_assert(runs_exactly(OVER_PASSTHROUGH(0), false));
}

Test(stacking, merges_over_itself)
{
    cr_assert(runs_exactly(OVER_COALESCE("budget=1MiB"), false));
}

Test(stacking, merges_below_the_built_in_passthrough)
{
    MUST(H5VL_PASSTHRU);
    cr_assert(runs_exactly(OVER_PASSTHROUGH(471), false));
}

Test(stacking, merged_writes_reach_the_connector_below)
{
    cr_assert(runs_exactly(OVER_FLAKY(""), false));
    cr_assert_gt(flaky.writes, 0);
}

Test(stacking, finds_the_connector_below_by_name)
{
    cr_assert(runs_exactly("under_vol=flaky", false));
    cr_assert_gt(flaky.writes, 0);
}

Test(stacking, nested_info_reaches_the_third_connector)
{
    hid_t file = create_file("a.h5", OVER_COALESCE(OVER_FLAKY("no_optional")));
    hsize_t size = 0;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    cr_assert_lt(H5Fget_filesize(file, &size), 0);
    cr_assert_eq(flaky.refused, 1);
    MUST(H5Fclose(file));
}

Test(stacking, asks_for_no_tokens_where_there_are_none)
{
    runs_exactly(OVER_FLAKY("no_tokens"), false);
    cr_assert_eq(flaky.refused, 0);
}

Test(stacking, merges_without_direct_chunks)
{
    cr_assert(runs_exactly(OVER_FLAKY("no_optional"), false));
    cr_assert_eq(flaky.refused, 0);
}

/* HDF5 gives a connector no way to say that it lacks these two, so trying them is allowed. */
Test(stacking, merges_without_multi_dataset_writes)
{
    cr_assert(runs_exactly(OVER_FLAKY("no_multi"), false));
}

Test(stacking, merges_without_reads)
{
    cr_assert(runs_exactly(OVER_FLAKY("no_reads"), true));
}

Test(stacking, assumes_nothing_of_a_connector_that_is_not_native)
{
    cr_assert(runs_exactly(OVER_FLAKY("not_native no_multi no_optional no_reads"), true));
    runs_exactly(OVER_FLAKY("not_native no_multi no_optional no_reads no_tokens"), true);
    cr_assert_eq(flaky.refused, 0);
}

Test(stacking, passes_on_what_the_connector_below_says_of_itself)
{
    const char *options = OVER_FLAKY("not_native no_optional");
    uint64_t flags = 0;
    hid_t fapl = MUST(access_list_for(options));
    MUST(H5Pget_vol_cap_flags(fapl, &flags));
    MUST(H5Pclose(fapl));
    cr_assert_eq(flags & (H5VL_CAP_FLAG_NATIVE_FILES | H5VL_CAP_FLAG_DATASET_BASIC),
                 H5VL_CAP_FLAG_DATASET_BASIC);

    hid_t file = create_file("a.h5", options);
    hbool_t is_native = true;
    MUST(H5VLobject_is_native(file, &is_native));
    cr_assert_not(is_native);
    MUST(H5VLquery_optional(file, H5VL_SUBCLS_DATASET, H5VL_NATIVE_DATASET_CHUNK_WRITE, &flags));
    cr_assert_eq(flags & H5VL_OPT_QUERY_SUPPORTED, 0);
    MUST(H5Fclose(file));
}

static bool is_refused(herr_t status)
{
    return status < 0 && error_mentions("different connectors below");
}

/* HDF5 itself refuses these between two connectors, but takes both files for ours. */
Test(stacking, objects_over_different_connectors_do_not_mix)
{
    const char *const stacks[] = {"", OVER_PASSTHROUGH(0), OVER_PASSTHROUGH(471), OVER_FLAKY("")};
    hid_t files[4];
    for (int i = 0; i < 4; i++) {
        files[i] = create_file((char[]){(char)('a' + i), 0}, stacks[i]);
        MUST(H5Gclose(MUST(H5Gcreate2(files[i], "g", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
    }
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    for (int pair = 0; pair < 16; pair++) {
        hid_t one = files[pair / 4], other = files[pair % 4];
        if (one == other)
            continue;
        cr_assert(is_refused(H5Ocopy(one, "g", other, "h", H5P_DEFAULT, H5P_DEFAULT)));
        cr_assert(is_refused(H5Lcopy(one, "g", other, "h", H5P_DEFAULT, H5P_DEFAULT)));
        cr_assert(is_refused(H5Lmove(one, "g", other, "h", H5P_DEFAULT, H5P_DEFAULT)));
        cr_assert(is_refused(H5Lcreate_hard(one, "g", other, "h", H5P_DEFAULT, H5P_DEFAULT)));
        cr_assert(is_refused(H5Olink(one, other, "h", H5P_DEFAULT, H5P_DEFAULT)));
        /* The other connectors clear the error stack as HDF5 closes the root group. */
        herr_t mounted = H5Fmount(one, "g", other, H5P_DEFAULT);
        cr_assert(one == files[0] ? is_refused(mounted) : mounted < 0);
    }
    hid_t alike = create_file("e", "under_vol=pass_through;budget=1MiB");
    MUST(H5Ocopy(files[1], "g", alike, "h", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Fclose(alike));
    for (int i = 0; i < 4; i++)
        MUST(H5Fclose(files[i]));
}

Test(stacking, a_missing_connector_below_creates_no_file)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct workload run = {"under_vol=498", .steps = 4, .step_rows = 1};
    workload_run(&run);
    cr_assert_not(run.created);
    cr_assert_null(fopen(WORKLOAD_FILE, "r"));
}
