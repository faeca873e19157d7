/* usage: random [FIRST_SEED COUNT [--trace]]
 * Each seed gives a setting and a sequence of calls, which runs natively and then under the
 * connector. Every read and the closed file must match the model both times, and every other answer
 * must be the same. */
#include "lone.h"
#include "run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_ROWS = 176 * CHUNK_ROWS /* over 1 MiB of ints */
};

bool tracing;

/* In one of four, the last rank has other options. */
static const char *choose_options(struct run *run)
{
    static const char *const settings[] = {
        DEFAULTS,       DEFAULTS,      DEFAULTS,      DEFAULTS,      "budget=64KiB",
        "budget=64KiB", "max_age=1ms", "mpi=relaxed", "mpi=relaxed", "mpi=relaxed;budget=64KiB",
        "mpi=off"};
    const char *usual = settings[below(run, COUNT_OF(settings))];
    const char *last = one_in(run, 4) ? settings[below(run, COUNT_OF(settings))] : usual;
    TRACE("  options \"%s\", and \"%s\" on the last rank\n", usual, last);
    run->relaxed = strstr(last, "relaxed") && (world_size == 1 || strstr(usual, "relaxed"));
    return world_rank == world_size - 1 ? last : usual;
}

static void choose_format(struct run *run)
{
    static const H5F_libver_t formats[] = {H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110,
                                           H5F_LIBVER_LATEST};
    hid_t access = run->file->access;
    H5F_libver_t format = formats[below(run, COUNT_OF(formats))];
    MUST(H5Pset_libver_bounds(access, format, H5F_LIBVER_LATEST));
    if (one_in(run, 4))
        MUST(H5Pset_alignment(access, 1, 4096));
    MUST(H5Pset_coll_metadata_write(access, one_in(run, 4)));
    MUST(H5Pset_all_coll_metadata_ops(access, run->collective_metadata = one_in(run, 3)));
    TRACE("  format %d%s\n", format, run->collective_metadata ? ", collective metadata" : "");
}

static void choose_driver(struct run *run)
{
    if (one_in(run, 10))
        file_require_sync(run->file);
    else if (one_in(run, 3))
        run->file->prefix = UFS;
    run->hints = &hint_sets[below(run, COUNT_OF(hint_sets))];
    /* ROMIO's driver for NFS sieves whatever the hints. */
    if (run->file->needs_sync)
        run->hints = hint_sets;
    run->slow_writes = one_in(run, run->hints->sieves ? 2 : 8);
    TRACE("  prefix \"%s\", %s\n", run->file->prefix, run->hints->name);
}

static void create_sheets(struct run *run)
{
    /* Natively, filling new chunks is not safe under sieving. So then the hints come afterwards. */
    struct file *file = run->file;
    bool needs_sync = file->needs_sync;
    const char *prefix = file->prefix;
    if (run->hints->sieves) {
        file->needs_sync = false;
        file->prefix = "";
    } else {
        file_set_hints(file, run->hints->list);
    }
    lone_prepare(file_create(file));
    for (hsize_t count = 1 + below(run, MAX_SHEETS); count > 0; count--) {
        const struct shape *shape = &shapes[below(run, COUNT_OF(shapes))];
        bool large = one_in(run, 10) && (shape->layout != COMPRESSED || one_in(run, 3));
        sheet_create(file, shape, large ? LARGE_ROWS * (1 + below(run, 3)) : ROWS);
    }
    run->never_flushed = !run->hints->sieves;
    if (run->hints->sieves) {
        file->needs_sync = needs_sync;
        file->prefix = prefix;
        file_set_hints(file, run->hints->list);
        file_reopen(file);
    }
}

static struct run run_sequence(uint64_t seed, bool natively)
{
    struct run run = {.state = seed * 0x9E3779B97F4A7C15U};
    case_begin("seed %" PRIu64 ", %s", seed, natively ? "natively" : "under the connector");
    TRACE("seed %" PRIu64 "%s\n", seed, natively ? ", natively" : "");
    const char *options = choose_options(&run);
    run.file = file_prepare(MPI_COMM_WORLD, natively ? NATIVE : options);
    choose_format(&run);
    choose_driver(&run);
    run.individual = MUST(H5Pcopy(run.file->collective));
    MUST(H5Pset_dxpl_mpio_collective_opt(run.individual, H5FD_MPIO_INDIVIDUAL_IO));
    create_sheets(&run);
    for (run.step = 0; run.step < STEPS; run.step++)
        take_step(&run);
    MUST(H5Pclose(run.individual));
    file_finish(run.file);
    return run;
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 45, held = 0;
    tracing = argc > 3;
    harness_start();
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct run native = run_sequence(seed, true), ours = run_sequence(seed, false);
        for (int step = 0; step < STEPS; step++)
            EXPECT(ours.seen[step] == native.seen[step],
                   "step %d gave %" PRIu64 ", and natively %" PRIu64, step, ours.seen[step],
                   native.seen[step]);
        held += ours.writes_held;
    }
    case_begin("all seeds");
    EXPECT(count < 10 || held >= 10 * count, "only %" PRIu64 " writes were deferred", held);
    if (world_rank == 0)
        printf("%" PRIu64 " sequences on %d ranks, %" PRIu64 " collective writes deferred\n", count,
               world_size, held);
    return harness_finish();
}
