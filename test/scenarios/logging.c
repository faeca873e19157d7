/* A driver that records each of its writes in another HDF5 file. */
#include "child.h"
#include "hooked_driver.h"
#include "support.h"

#include <string.h>
#include <unistd.h>

SUITE(logging, in_empty_folder);

enum {
    RECORD = 64,       /* elements */
    FIRST_RECORDS = 3, /* less than a chunk of the journal */
    BURST = 512,       /* records that overflow a budget of 64KiB */
    OVERDUE_MS = 60    /* past the max_age used here */
};

static hid_t journal_file, journal, status, sibling;
static hsize_t records;
static void (*also_on_each_write)(void);

/* Not by write_run, whose one buffer the driver would reuse inside the program's write. */
static void write_record(hid_t id, hsize_t record)
{
    int values[RECORD];
    for (int i = 0; i < RECORD; i++)
        values[i] = 1 + (int)record * RECORD + i;
    MUST(write_box(id, H5T_NATIVE_INT, DIMS(record * RECORD), DIMS(RECORD), H5P_DEFAULT, values));
}

static void add_record(void)
{
    MUST(H5Dset_extent(journal, DIMS((records + 1) * RECORD)));
    write_record(journal, records++);
}

static void log_write(const char *file_name)
{
    (void)file_name;
    also_on_each_write();
    for (int i = 0; i < 4; i++)
        add_record();
}

/* Not in the journal, whose finished chunks would make room without draining another file. */
static void overflow_the_budget(void)
{
    for (int i = BURST; i-- > 0;)
        write_record(status, i % (LENGTH / RECORD));
}

static void let_max_age_pass(void)
{
    usleep(native ? 0 : OVERDUE_MS * 1000);
}

/* Leaves two datasets of a.h5 and the journal with buffered data, and the driver logging. */
static void start(const char *options)
{
    journal_file = create_file("journal.h5", access_list(options));
    journal = create_chunked(journal_file, "journal", 0);
    status = create_contiguous(journal_file, "status");
    file = create_hooked_file("a.h5", options);
    dataset = create_contiguous(file, "d");
    sibling = create_contiguous(file, "sibling");
    for (hsize_t record = 0; record < LENGTH / RECORD; record++) {
        write_record(dataset, record);
        write_record(sibling, record);
    }
    COUNTER(file, "bytes_out", <, sizeof(int) * 2 * LENGTH);
    for (int i = 0; i < FIRST_RECORDS; i++)
        add_record();
    on_raw_write = log_write;
}

static void start_short_of_memory(void)
{
    also_on_each_write = overflow_the_budget;
    start("budget=64KiB");
}

static void start_short_of_time(void)
{
    also_on_each_write = let_max_age_pass;
    start("max_age=50ms");
}

static void finish(void)
{
    MUST(H5Dclose(sibling));
    close_all();
    EQUAL(nested_driver_calls, 0);
    REQUIRE(records > FIRST_RECORDS);
    MUST(H5Dclose(status));
    MUST(H5Dclose(journal));
    MUST(H5Fclose(journal_file));
    expect_on_disk("a.h5", "d", 1);
    expect_on_disk("a.h5", "sibling", 1);
    journal = MUST(H5Dopen2(open_natively("journal.h5"), "journal", H5P_DEFAULT));
    expect_run(journal, 0, records * RECORD, 1);
}

static void flush_and_write_again(void)
{
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    write_record(dataset, 0); /* native has nothing left to write at the flush */
}

/* A first write goes straight down, so the driver runs outside any drain. */
static void write_a_new_dataset(void)
{
    hid_t id = create_contiguous(file, "new");
    write_record(id, 0);
    MUST(H5Dclose(id));
}

Test(logging, the_budget_does_not_drain_a_file_inside_its_drain)
{
    start_short_of_memory();
    flush_and_write_again();
    finish();
}

Test(logging, max_age_does_not_drain_a_file_inside_its_drain)
{
    start_short_of_time();
    flush_and_write_again();
    finish();
}

Test(logging, the_budget_does_not_drain_a_file_inside_a_forwarded_write)
{
    start_short_of_memory();
    write_a_new_dataset();
    finish();
}

Test(logging, max_age_does_not_drain_a_file_inside_a_forwarded_write)
{
    start_short_of_time();
    write_a_new_dataset();
    finish();
}

/* The program's write to the journal needs room, which has the driver write to the journal. */
Test(logging, a_record_made_inside_a_write_to_the_journal_is_not_lost)
{
    start_short_of_memory();
    /* All in one unfinished chunk, so that room can only come from a.h5, which is older. */
    for (int i = 0; i < BURST; i++)
        write_record(journal, i % FIRST_RECORDS);
    COUNTER(file, "drains.budget", >, 0);
    write_record(dataset, 0);
    finish();
}

/* Two files that log to each other. */

enum {
    MOST_RECORDS = 256
};
static const char *const names[] = {"a.h5", "b.h5"};
static hid_t journals[2];
static hsize_t *counts; /* of the records in each, shared with the test's own process */

static void log_to_the_other(const char *file_name)
{
    static bool logging; /* natively, this is all that it takes to end the exchange */
    if (logging)
        return;
    int other = strcmp(file_name, names[0]) == 0;
    if (counts[other] == MOST_RECORDS)
        FAIL("the files keep draining each other");
    logging = true;
    write_record(journals[other], counts[other]++);
    logging = false;
}

static void write_both_and_exit(const void *unused)
{
    (void)unused;
    hid_t datasets[2];
    for (int i = 0; i < 2; i++) {
        file = create_hooked_file(names[i], "");
        datasets[i] = create_contiguous(file, "d");
        journals[i] = create_dataset(file, "journal", H5T_NATIVE_INT, 1,
                                     DIMS(MOST_RECORDS * RECORD), H5P_DEFAULT);
    }
    on_raw_write = log_to_the_other;
    for (int i = 0; i < 2; i++) {
        for (hsize_t record = 0; record < LENGTH / RECORD; record++)
            write_record(datasets[i], record);
        for (int more = 0; more < 4; more++)
            log_to_the_other(names[i]);
    }
    for (int i = 0; i < 2; i++)
        REQUIRE(native || counter(datasets[i], "bytes_out") < counter(datasets[i], "bytes_in"));
}

Test(logging, files_that_log_to_each_other_lose_nothing_at_exit)
{
    counts = shared_memory(2 * sizeof *counts);
    EQUAL(in_child(write_both_and_exit, NULL), 0);
    for (int i = 0; i < 2; i++) {
        expect_on_disk(names[i], "d", 1);
        hid_t id = MUST(H5Dopen2(open_natively(names[i]), "journal", H5P_DEFAULT));
        expect_run(id, 0, counts[i] * RECORD, 1);
    }
}
