/* What another process finds in the file: after the writer is killed, and while it runs. */
#include "harness.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define NAME "live.h5"

enum {
    ROWS = 2048,
    KILLS = 20,
    KILLED = 128 + SIGKILL
};

struct writer {
    const char *options;
    bool swmr;
    enum layout first, last;
    unsigned seed;
    atomic_ulong *flushed; /* rows of every table */
};

static const char *const budgets[] = {"", "budget=64KiB"};

SCRATCH_SUITE(durability);

/* Without SWMR, native survives a kill at any moment only if no metadata changes. So the tables are
 * allocated first. */
static void write_and_flush(const void *argument)
{
    const struct writer *writer = argument;
    unsigned seed = writer->seed;
    hid_t file = (writer->swmr ? create_latest_file : create_file)(NAME, writer->options);
    hid_t tables[LAYOUTS] = {0};
    for (enum layout i = writer->first; i <= writer->last; i++) {
        tables[i] = MUST(table_create(file, layout_names[i], i, ROWS));
        if (!writer->swmr)
            MUST(table_write(tables[i], 0, ROWS, 9));
    }
    MUST(writer->swmr ? H5Fstart_swmr_write(file) : H5Fflush(file, H5F_SCOPE_LOCAL));
    for (hsize_t row = 0; row < ROWS; row++) {
        for (enum layout i = writer->first; i <= writer->last; i++)
            MUST(table_write(tables[i], row, 1, 1));
        if (rand_r(&seed) % 40 && row < ROWS - 1)
            continue;
        if (writer->swmr && row % 2)
            for (enum layout i = writer->first; i <= writer->last; i++)
                MUST(H5Dflush(tables[i]));
        else
            MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
        *writer->flushed = row + 1;
    }
    REQUIRE(counter(file, "writes_out") < counter(file, "writes_in"));
    pause();
}

static pid_t start_writer(const struct writer *writer, unsigned long rows)
{
    *writer->flushed = 0;
    pid_t child = child_start(write_and_flush, writer);
    for (long naps = 0; *writer->flushed < rows; naps++) {
        cr_assert_lt(naps, 300000, "the writer has stopped");
        usleep(100);
    }
    return child;
}

static void kill_writer(pid_t child)
{
    kill(child, SIGKILL);
    cr_assert_eq(child_wait(child), KILLED);
}

/* Under SWMR, the rows beyond the flushed ones must be there too if the extent shows them. */
static void assert_flushed_rows(const struct writer *writer, hid_t table, hsize_t flushed)
{
    hsize_t rows = writer->swmr ? (hsize_t)MUST(table_rows(table)) : flushed;
    cr_assert_geq(rows, flushed, "seed %u", writer->seed);
    cr_assert_gt(table_holds(table, 0, rows, 1), 0, "seed %u, \"%s\": %llu rows, %llu flushed",
                 writer->seed, writer->options, (unsigned long long)rows,
                 (unsigned long long)flushed);
}

static void kill_at_random_moments(struct writer writer)
{
    writer.flushed = shared_memory(sizeof *writer.flushed);
    for (writer.seed = 1; writer.seed <= KILLS; writer.seed++) {
        unsigned seed = writer.seed;
        writer.options = budgets[seed % 2];
        pid_t child = start_writer(&writer, 1 + rand_r(&seed) % (ROWS / 2));
        usleep(rand_r(&seed) % 1000);
        kill_writer(child);
        hid_t file = open_file(NAME, H5F_ACC_RDONLY | (writer.swmr ? H5F_ACC_SWMR_READ : 0), NULL);
        for (enum layout i = writer.first; i <= writer.last; i++) {
            hid_t table = MUST(H5Dopen2(file, layout_names[i], H5P_DEFAULT));
            assert_flushed_rows(&writer, table, *writer.flushed);
            MUST(H5Dclose(table));
        }
        MUST(H5Fclose(file));
    }
}

Test(durability, a_kill_keeps_flushed_overwrites)
{
    kill_at_random_moments((struct writer){.first = CONTIGUOUS, .last = CHUNKED});
}

Test(durability, a_kill_keeps_flushed_swmr_appends)
{
    kill_at_random_moments((struct writer){.swmr = true, .first = GROWING, .last = GROWING_GZIP});
}

Test(durability, a_swmr_reader_sees_every_flush_and_no_extent_ahead_of_its_data)
{
    struct writer writer = {.swmr = true, .first = GROWING, .last = GROWING_GZIP};
    writer.flushed = shared_memory(sizeof *writer.flushed);
    for (writer.seed = 0; writer.seed < 4; writer.seed++) {
        writer.options = budgets[writer.seed % 2];
        pid_t child = start_writer(&writer, 1);
        hid_t file = open_file(NAME, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ,
                               writer.seed < 2 ? NULL : writer.options);
        hid_t tables[] = {MUST(H5Dopen2(file, layout_names[GROWING], H5P_DEFAULT)),
                          MUST(H5Dopen2(file, layout_names[GROWING_GZIP], H5P_DEFAULT))};
        for (hsize_t flushed = 0; flushed < ROWS;) {
            flushed = *writer.flushed;
            for (int i = 0; i < 2; i++) {
                MUST(H5Drefresh(tables[i]));
                assert_flushed_rows(&writer, tables[i], flushed);
            }
        }
        MUST(H5Dclose(tables[0]));
        MUST(H5Dclose(tables[1]));
        MUST(H5Fclose(file));
        kill_writer(child);
    }
}

enum {
    FLUSHED_ROWS = 2 * CHUNK_ROWS + CHUNK_ROWS / 2
};

/* The rows after the flush fit in native's chunk cache, so native leaves the file alone. */
static void append_past_a_flush(const void *options)
{
    hid_t file = create_file(NAME, options);
    hid_t table = MUST(table_create(file, "table", GROWING_GZIP, 0));
    table_fill(table, 0, FLUSHED_ROWS, 1);
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    table_fill(table, FLUSHED_ROWS, ROWS, 1);
    raise(SIGKILL);
}

Test(durability, a_kill_keeps_a_flushed_partial_compressed_chunk)
{
    const char *const options[] = {NULL, budgets[0], budgets[1]};
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(in_child(append_past_a_flush, options[i]), KILLED);
        cr_expect(file_holds(NAME, "table", FLUSHED_ROWS, 1), "%s",
                  options[i] ? options[i] : "native");
    }
}
