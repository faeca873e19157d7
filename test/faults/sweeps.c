/* Fails each allocation, and each call to the connector below, in turn.
 * FAULT_AT=N in the environment runs only that trial, in the test's own process. */
#include "flaky.h"
#include "plugin_heap.h"
#include "workload.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct leftovers {
    size_t blocks, ids;
};

struct sweep {
    struct trigger *trigger;
    bool persistent;
    struct workload workload;
    long calls;             /* in a run without faults */
    struct leftovers clean; /* after such a run */
    long next;
};

static hid_t new_space(void)
{
    return H5Screate(H5S_SCALAR);
}

static hid_t new_type(void)
{
    return H5Tcopy(H5T_NATIVE_INT);
}

static hid_t new_list(void)
{
    return H5Pcreate(H5P_DATASET_XFER);
}

enum {
    ID_KINDS = 3
};
static hid_t (*const new_id[ID_KINDS])(void) = {new_space, new_type, new_list};

/* HDF5 numbers the ids of one kind in order, and cannot list them. */
static size_t ids_since(const hid_t first[ID_KINDS])
{
    size_t open = 0;
    for (int kind = 0; kind < ID_KINDS; kind++)
        for (hid_t id = MUST(new_id[kind]()); id >= first[kind]; id--)
            open += H5Iis_valid(id) > 0;
    return open;
}

static const char *misbehaviour(const struct sweep *sweep, const struct workload *run, int losses)
{
    if (run->failed_dataset_closes)
        return "a dataset close failed";
    if (sweep->trigger == &heap_trigger) {
        if (losses)
            return "data was lost";
        return run->failed_writes ? "a write, flush or close failed instead of forwarding" : NULL;
    }
    /* Native writes its chunk cache when a dataset closes. */
    if (flaky.failed && strcmp(flaky.failed, "dataset_close") == 0 && !run->failed_writes)
        return "the failure was dropped";
    if (losses && !run->failed_writes)
        return "data was lost, and no write, flush or close said so";
    return losses > 1 && !sweep->persistent ? "one failure cost several datasets" : NULL;
}

/* Runs from loading the connector to closing HDF5. Returns what went wrong, or NULL. */
static const char *trial(struct sweep *sweep, long fail_at)
{
    alarm(60);
    hid_t first_ids[ID_KINDS];
    for (int kind = 0; kind < ID_KINDS; kind++)
        first_ids[kind] = MUST(new_id[kind]());
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    size_t blocks = plugin_heap_blocks();
    flaky.failed = NULL;

    struct workload run = sweep->workload;
    *sweep->trigger = (struct trigger){.fail_at = fail_at, .persistent = sweep->persistent};
    workload_run(&run);
    sweep->trigger->fail_at = 0;
    long calls = sweep->trigger->calls;
    /* If the post-open call fails, H5Fcreate keeps the id that it does not return. */
    if (!run.created)
        MUST(H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, 1, &run.file));
    /* An error may still be waiting to be told, but only once. */
    if (H5Iis_valid(run.file) > 0 && H5Fclose(run.file) < 0 && H5Fclose(run.file) < 0)
        return "the file could not be closed once the faults had ended";

    struct leftovers left = {.ids = ids_since(first_ids)};
    hid_t native = MUST(access_list_for(NULL));
    const char *problem = misbehaviour(sweep, &run, workload_losses(&run));
    if (H5Fclose(H5Fcreate(WORKLOAD_FILE, H5F_ACC_TRUNC, H5P_DEFAULT, native)) < 0)
        problem = "the file was left open";
    MUST(H5close());
    left.blocks = plugin_heap_blocks() - blocks;

    if (!fail_at) {
        REQUIRE(!run.failed_others && !run.failed_writes);
        REQUIRE(run.drains_by_flush > 0);
        sweep->calls = calls;
        sweep->clean = left;
    }
    if (!problem && (ptrdiff_t)left.blocks > (ptrdiff_t)sweep->clean.blocks)
        return "memory leaked";
    return !problem && left.ids > sweep->clean.ids ? "ids leaked" : problem;
}

static void run_clean(const void *shared)
{
    REQUIRE(!trial(*(struct sweep *const *)shared, 0));
}

/* Ends at the first problem, so that it cannot spoil later trials. */
static void run_trials(const void *shared)
{
    struct sweep *sweep = *(struct sweep *const *)shared;
    for (; sweep->next <= sweep->calls; sweep->next++) {
        const char *problem = trial(sweep, sweep->next);
        if (problem) {
            fprintf(stderr, "FAULT_AT=%ld (%s): %s\n", sweep->next,
                    flaky.failed ? flaky.failed : "allocation", problem);
            _exit(1);
        }
    }
}

static void sweep_all(struct trigger *trigger, bool persistent, struct workload workload)
{
    struct sweep *sweep = shared_memory(sizeof *sweep);
    *sweep = (struct sweep){trigger, persistent, workload, .next = 1};
    plugin_heap_watch();
    cr_assert_eq(in_child(run_clean, &sweep), 0);
    cr_assert_gt(sweep->calls, 10);

    const char *only = getenv("FAULT_AT");
    if (only) {
        const char *problem = trial(sweep, strtol(only, NULL, 10));
        cr_assert_null(problem, "%s", problem);
        return;
    }
    for (int status; (status = in_child(run_trials, &sweep)) != 0; sweep->next++) {
        cr_expect_fail("FAULT_AT=%ld ended with status %d", sweep->next, status);
        if (sweep->next > sweep->calls)
            break;
    }
    printf("%s::%s: %ld faults\n", criterion_current_suite->name, criterion_current_test->name,
           sweep->calls);
}

#define SWEEPS(suite, trigger, ...)                                                                \
    SCRATCH_SUITE(suite);                                                                          \
    Test(suite, once)                                                                              \
    {                                                                                              \
        sweep_all(trigger, false, (struct workload){__VA_ARGS__});                                 \
    }                                                                                              \
    Test(suite, persistently)                                                                      \
    {                                                                                              \
        sweep_all(trigger, true, (struct workload){__VA_ARGS__});                                  \
    }

#define SMALL_WRITES .steps = 7, .step_rows = 20

SWEEPS(allocation_fails, &heap_trigger, "report=report.json", SMALL_WRITES)
SWEEPS(allocation_fails_in_a_small_budget, &heap_trigger, "budget=128KiB", SMALL_WRITES)
/* Large enough for mapped memory and worker threads. */
SWEEPS(allocation_fails_while_compressing, &heap_trigger, "threads=2", .steps = 3,
       .step_rows = 2200, .only_compressed = true)
SWEEPS(call_below_fails, &flaky.trigger, OVER_FLAKY(""), SMALL_WRITES)
SWEEPS(call_below_fails_in_a_small_budget, &flaky.trigger, "budget=128KiB;" OVER_FLAKY(""),
       SMALL_WRITES)
