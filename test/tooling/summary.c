#include "base/text.h"
#include "reports.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *summary_of(const char *dataset, struct counters counters)
{
    struct report *report = report_new();
    report_add(report, "run.h5", dataset, &counters);
    report_note(report, 256 << 20, 3 << 19, 1);
    const char *text = printed(report, report_write_summary);
    report_free(report);
    return text;
}

Test(summary, a_good_run_is_a_table_without_advice)
{
    struct counters counters = writes(20000, 30000);
    counters.count[COUNT_BYTES_IN] = 2000000;
    counters.nanoseconds[PHASE_BUFFER] = counters.nanoseconds[PHASE_WRITE] = 6000000;
    counters.drains[DRAIN_FLUSH] = 2;
    counters.peak_memory = 1 << 20;
    cr_expect_str_eq(
        summary_of("/é", counters),
        "coalesce: 20,000 writes became 2 batches (1.9MiB); peak memory 1.5MiB of 256MiB\n"
        "  file and dataset              writes in  batches writes out    bytes     time   memory\n"
        "  run.h5                           20,000        2     30,000   1.9MiB   0.012s     1MiB\n"
        "    /é                             20,000        2     30,000   1.9MiB   0.012s     "
        "1MiB\n");
}

Test(summary, says_when_nothing_was_written)
{
    EXPECT_TEXT(summary_of("/a", writes(0, 0)), "no dataset was written");
}

Test(summary, names_the_commonest_obstacle)
{
    struct counters counters = writes(100, 100);
    counters.drains[DRAIN_FLUSH] = 97;
    counters.forwards[FORWARD_FIRST] = 3;
    const char *text = summary_of("/a", counters);
    EXPECT_TEXT(text, "/a in run.h5:\n    flushed after every write");
    EXPECT_TEXT(text, "cannot help");
}

Test(summary, explains_every_reason)
{
    for (int reason = 0; reason < DRAIN_REASONS + FORWARD_REASONS; reason++) {
        struct counters counters = writes(10, 10);
        counters.fields[COUNTERS + PHASES + reason] = 10;
        const char *text = summary_of("/a", counters);
        EXPECT_TEXT(text, "/a in run.h5:\n    ");
        EXPECT_NO_TEXT(text, "(null)");
    }
}

Test(summary, suggests_a_budget_that_holds_a_row_of_chunks)
{
    struct counters counters = writes(1000, 100);
    counters.drains[DRAIN_BUDGET] = 10;
    counters.chunk_row_bytes = 1 << 20;
    EXPECT_NO_TEXT(summary_of("/a", counters), "budget=");
    counters.chunk_row_bytes = 400 << 20;
    const char *text = summary_of("/a", counters);
    EXPECT_TEXT(text, "the budget holds less than one row of chunks: try budget=1GiB");
    EXPECT_NO_TEXT(text, "cannot help");
}

Test(summary, compressing_counts_as_help)
{
    struct counters counters = writes(1, 64);
    counters.count[COUNT_CHUNKS_COMPRESSED] = 64;
    counters.forwards[FORWARD_LARGE] = 1;
    const char *text = summary_of("/a", counters);
    EXPECT_TEXT(text, "64 chunks compressed");
    EXPECT_NO_TEXT(text, "cannot help");
}

Test(summary, stays_short_with_ten_thousand_datasets)
{
    struct report *report = report_new();
    for (unsigned i = 0; i < 10000; i++) {
        char file[16], dataset[16];
        snprintf(file, sizeof file, "f%u.h5", i % 10);
        snprintf(dataset, sizeof dataset, "/d%u", i);
        struct counters counters = writes(i == 4567 ? 99999 : 10, 10);
        counters.drains[i % DRAIN_REASONS] = counters.count[COUNT_WRITES_IN];
        report_add(report, file, dataset, &counters);
    }
    report_note(report, 1 << 20, 0, 2048);
    const char *text = printed(report, report_write_summary);
    int lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    cr_expect_leq(lines, 42, "%s", text);
    EXPECT_TEXT(text, "2,048 ranks");
    EXPECT_TEXT(text, "memory\n  f7.h5");
    EXPECT_TEXT(text, "\n    /d4567 ");
    EXPECT_TEXT(text, "(995 more datasets)");
    EXPECT_TEXT(text, "(6 more files)");
    EXPECT_TEXT(text, "back:\n  /d4567 in f7.h5 and ");
    report_free(report);
}

Test(summary, names_cannot_control_the_terminal)
{
    EXPECT_TEXT(summary_of("\033[2J\n\xc2\x9b\xff%n", writes(9, 1)), "\\x1b[2J\\x0a\\u009b\\xff%n");
    cr_expect_str_eq(text_printable("\u2028\u2066\x7f\u2069", 40).text,
                     "\\u2028\\u2066\\x7f\\u2069");
}

Test(summary, long_names_keep_their_end)
{
    cr_expect_str_eq(text_printable("/entry/données/x", 10).text, "...nnées/x");
    char wide[801] = "";
    for (char *at = wide; at < wide + 800;)
        at = stpcpy(at, "😀");
    cr_expect_eq(strlen(text_printable(wide, 200).text), 255);
}
