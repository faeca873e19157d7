/* A file that is reached by another route while it has buffered data. */
#include "scenarios.h"

#include "child.h"
#include "route.h"
#include "spy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The MPI-IO driver never recognises an open file, so a second H5Fopen shares only the bytes. */
static struct sheet *sheet_with_flushed_metadata(const struct shape *shape)
{
    struct sheet *sheet = sheet_create(file_start(DEFAULTS), shape, ROWS);
    file_flush(sheet->file);
    file_barrier(sheet->file);
    return sheet;
}

static void read_through_and_finish(struct sheet *sheet, hid_t second)
{
    if (sheet->file->rank == 0)
        sheet_check_at(sheet, second, "through the second H5Fopen");
    MUST(H5Fclose(second));
    file_finish(sheet->file);
}

static void file_opened_again_after_the_writes(const struct shape *shape)
{
    struct sheet *sheet = sheet_with_flushed_metadata(shape);
    struct file *file = sheet->file;
    sheet_prime(sheet);
    read_through_and_finish(sheet, MUST(H5Fopen(file->path, H5F_ACC_RDONLY, file->access)));
}

static void file_opened_again_before_the_writes(const struct shape *shape)
{
    struct sheet *sheet = sheet_with_flushed_metadata(shape);
    struct file *file = sheet->file;
    hid_t second = MUST(H5Fopen(file->path, H5F_ACC_RDONLY, file->access));
    for (int row = 0; row < PRIMED_ROWS; row++)
        sheet_write_blocks(sheet, patch_rows(row, 1), 0);
    file_barrier(file);
    read_through_and_finish(sheet, second);
}

static void take_route(const struct route *route, const struct shape *shape, MPI_Comm comm,
                       const char *prefix)
{
    struct file *file = file_prepare(comm, DEFAULTS);
    file->prefix = prefix;
    struct sheet *sheet = sheet_create(file_create(file), shape, ROWS);
    file_flush(file);
    sheet_prime(sheet);
    if (route->collective || file->rank == file->size - 1) {
        struct sheet other = route_take(route, sheet);
        if (route->collective)
            sheet_write_blocks(&other, patch_rows(2, 4), 1);
        else
            sheet_check(&other, route->name);
        sheet_close(&other);
    }
    file_barrier(file);
    sheet_write_blocks(sheet, patch_rows(5, 2), 0);
    sheet_check_in_turn(sheet);
    file_finish(file);
}

static void every_route_finds_the_buffered_data(const struct shape *unused)
{
    const struct shape chunked = {"chunked", CHUNKED, PLAIN, false};
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        case_begin("%s", routes[i].name);
        take_route(&routes[i], &shapes[0], MPI_COMM_WORLD, "");
        take_route(&routes[i], &chunked, MPI_COMM_WORLD, UFS);
        take_route(&routes[i], &chunked, MPI_COMM_SELF, "");
    }
}

/* Those that read the file as they are taken cannot see later writes. */
static void a_route_that_is_open_sees_later_writes(const struct shape *shape)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (strstr(route->name, "memory") || strstr(route->name, "load") ||
            strstr(route->name, "copy"))
            continue;
        case_begin("%s", route->name);
        struct sheet *sheet = sheet_with_flushed_metadata(shape), other = {.id = -1};
        bool takes_it = route->collective || sheet->file->rank == 0;
        if (takes_it)
            other = route_take(route, sheet);
        for (int row = 0; row < PRIMED_ROWS; row++)
            sheet_write_blocks(sheet, patch_rows(row, 1), 0);
        file_barrier(sheet->file);
        if (takes_it) {
            sheet_check(&other, route->name);
            sheet_close(&other);
        }
        file_finish(sheet->file);
    }
}

static void an_unrelated_file_leaves_the_data_buffered(const struct shape *shape)
{
    struct sheet *sheet = sheet_with_flushed_metadata(shape);
    struct file *file = file_start(DEFAULTS);
    sheet_primed(file, shape);
    uint64_t before = file->coalesced ? counter(file->id, "writes_out") : 0;
    struct sheet other = route_take(&routes[COUNT_OF(routes) - 1], sheet);
    sheet_check(&other, "through a link");
    sheet_close(&other);
    EXPECT(!file->coalesced || counter(file->id, "writes_out") == before, "it was written");
    file_finish(file);
    file_finish(sheet->file);
}

static void flushing_a_parent_flushes_what_is_mounted(const struct shape *shape)
{
    struct file *parent = file_start(DEFAULTS), *child = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(child, shape);
    MUST(H5Gclose(MUST(H5Gcreate2(parent->id, "at", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
    MUST(H5Fmount(parent->id, "at", child->id, H5P_DEFAULT));
    for (int row = 20; row < 26; row++)
        sheet_write_blocks(sheet, patch_rows(row, 1), 0);
    MUST(H5Fflush(parent->id, H5F_SCOPE_GLOBAL));
    file_barrier(child);
    file_verify(child);
    MUST(H5Funmount(parent->id, "at"));
    file_finish(child);
    file_finish(parent);
}

static void a_rank_reads_the_bytes_at_the_offset(const struct shape *shape)
{
    struct file *file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_primed(file, shape);
    size_t bytes = sizeof(int) * ROWS * COLUMNS;
    off_t offset = file->rank == 0 ? (off_t)H5Dget_offset(sheet->id) : 0;
    for (int row = 20; row < 26; row++)
        sheet_write_blocks(sheet, patch_rows(row, 1), 0);
    file_barrier(file);
    if (file->rank == 0) {
        int descriptor = (int)MUST(open(file->path, O_RDONLY)), *values = allocate(bytes, 1);
        MUST(pread(descriptor, values, bytes, offset));
        EXPECT(memcmp(values, sheet->model, bytes) == 0, "they are stale");
        MUST(close(descriptor));
        free(values);
    }
    file_finish(file);
}

/* The child is no rank: an MPI call from it would break its parent's. */
static void a_forked_child_reads_the_file(const struct shape *unused)
{
    (void)unused;
    struct sheet *sheet = sheet_with_flushed_metadata(shapes);
    sheet_prime(sheet);
    if (sheet->file->rank == sheet->file->size - 1) {
        pid_t child = (pid_t)MUST(fork());
        if (child == 0) {
            uint64_t before = spy.connector.calls;
            struct sheet seen = route_take(routes, sheet);
            sheet_check(&seen, "the child");
            EXPECT(spy.connector.calls == before, "the child called MPI");
            _exit(harness_has_failed());
        }
        int status = child_wait(child);
        EXPECT(status == 0, "the child's status is %d", status);
    }
    file_barrier(sheet->file);
    file_finish(sheet->file);
}

const struct scenario route_scenarios[] = {
    SCENARIO(a_forked_child_reads_the_file, ONCE),
    SCENARIO(file_opened_again_after_the_writes, UNFILTERED),
    SCENARIO(file_opened_again_before_the_writes, UNFILTERED),
    SCENARIO(every_route_finds_the_buffered_data, ONCE),
    SCENARIO(a_route_that_is_open_sees_later_writes, ONCE),
    SCENARIO(an_unrelated_file_leaves_the_data_buffered, ONCE),
    SCENARIO(flushing_a_parent_flushes_what_is_mounted, ONCE),
    SCENARIO(a_rank_reads_the_bytes_at_the_offset, ONCE),
    {0},
};
