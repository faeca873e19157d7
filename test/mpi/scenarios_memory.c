/* Memory that runs out, and memory that HDF5 and MPI take on the connector's behalf. */
#include "scenarios.h"

#include "../faults/plugin_heap.h"
#include "spy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fill_journal(struct sheet *sheet)
{
    for (hsize_t row = PRIMED_ROWS; row + 4 <= sheet->rows; row += 4)
        sheet_write(sheet, plan_blocks(patch_rows(row, 4), sheet->file->size, 0),
                    sheet->file->collective);
}

/* Memory ends for good at each of the drain's requests in turn, on the last rank. */
static void a_drain_without_memory_goes_in_parts(const struct shape *shape)
{
    if (native_only || world_size == 1 || shape->element == CONVERTED ||
        (shape->flat && shape->layout != CONTIGUOUS))
        return;
    plugin_heap_watch();
    for (long request = 1, failures = 1; failures; request++) {
        struct file *file = file_start("budget=512KiB");
        struct sheet *sheet = sheet_create(file, shape, 48 * (hsize_t)file->size);
        sheet_prime(sheet);
        fill_journal(sheet);
        long first = heap_trigger.calls + request;
        heap_trigger.fail_at = file->rank == file->size - 1 ? first : 0;
        heap_trigger.persistent = true;
        file_drain(file);
        failures = (long)file_sum(file, heap_trigger.fail_at && heap_trigger.calls >= first);
        heap_trigger.fail_at = 0;
        EXPECT(failures || request > 1 || !sheet_defers(sheet), "the drain asked for no memory");
        file_finish(file);
    }
}

/* This one is larger than what a drain has in reserve, and its last write goes over its first. */
static void a_large_journal_without_memory_goes_in_parts(const struct shape *shape)
{
    if (native_only || world_size == 1 || shape->element != PLAIN ||
        (shape->flat && shape->layout != CONTIGUOUS))
        return;
    plugin_heap_watch();
    struct file *file = file_start("budget=2MiB");
    struct sheet *sheet = sheet_create(file, shape, 480);
    sheet_prime(sheet);
    for (hsize_t row = 0; row < sheet->rows; row += 60)
        sheet_write(sheet, plan_only(patch_rows(row, 60), 0), file->collective);
    sheet_write(sheet, plan_only(patch_rows(30, 60), 0), file->collective);
    heap_trigger.fail_at = heap_trigger.calls + 1;
    heap_trigger.persistent = true;
    file_drain(file);
    heap_trigger.fail_at = 0;
    file_finish(file);
}

static uint64_t peak_resident_kib(void)
{
    char line[128];
    uint64_t peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = strtoull(line + 6, NULL, 10);
    MUST(status && peak ? fclose(status) : -1);
    return peak;
}

static void patches_in_many_compressed_chunks_take_little_memory(const struct shape *unused)
{
    enum {
        CHUNKS = 48,
        CHUNK = 1 << 20 /* ints */
    };
    (void)unused;
#ifdef __SANITIZE_ADDRESS__
    return; /* it keeps what is freed */
#endif
    struct file *file = file_start("mpi=relaxed");
    hid_t space = MUST(H5Screate_simple(1, &(hsize_t){(hsize_t)CHUNKS * CHUNK}, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_chunk(creation, 1, &(hsize_t){CHUNK}));
    MUST(H5Pset_fletcher32(creation));
    MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR));
    hid_t dataset =
        MUST(H5Dcreate2(file->id, "a", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    uint64_t before = peak_resident_kib();
    for (hsize_t chunk = 0; chunk < CHUNKS; chunk++) {
        MUST(H5Sselect_elements(space, H5S_SELECT_SET, 1, &(hsize_t){chunk * CHUNK + file->rank}));
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, file->collective, &(int){1}));
    }
    file_flush(file);
    uint64_t growth = peak_resident_kib() - before;
    EXPECT(growth < 64 << 10, "the peak grew by %" PRIu64 " KiB", growth);
    MUST(H5Dclose(dataset));
    MUST(H5Pclose(creation));
    MUST(H5Sclose(space));
    file_finish(file);
}

/* Docker gives a container 64 MiB of it. */
static void journals_leave_half_of_shared_memory_free(const struct shape *shape)
{
    if (native_only || world_size == 1)
        return;
    spy.shared_memory_size = 64 << 20;
    spy.shared_memory_free = 32 << 20;
    struct file *file = file_start(DEFAULTS);
    file->deferring = false;
    sheet_primed(file, shape);
    file_finish(file);

    spy.shared_memory_free = (32 << 20) + (256 << 10) * (uint64_t)world_size;
    file = file_start(DEFAULTS);
    struct sheet *sheet = sheet_create(file, shape, 1000 * (hsize_t)world_size);
    sheet_prime(sheet);
    fill_journal(sheet);
    EXPECT(counter(file->id, "drains.budget") > 0, "the journal outgrew its share");
    file_finish(file);

    spy.shared_memory_free = 64 << 20;
    file = file_start(DEFAULTS);
    sheet = sheet_create(file, shape, 1000 * (hsize_t)world_size);
    sheet_prime(sheet);
    spy.shared_memory_free = 1 << 20;
    fill_journal(sheet);
    EXPECT(counter(file->id, "drains.budget") > 0, "the journal grew after the room had gone");
    file_finish(file);
    spy.shared_memory_size = 0;
}

const struct scenario memory_scenarios[] = {
    SCENARIO(patches_in_many_compressed_chunks_take_little_memory, ONCE),
    SCENARIO(a_drain_without_memory_goes_in_parts, EVERY_SHAPE),
    SCENARIO(a_large_journal_without_memory_goes_in_parts, EVERY_SHAPE),
    SCENARIO(journals_leave_half_of_shared_memory_free, ONCE),
    {0},
};
