#include "report/report.h"
#include "cli/read_report.h"
#include "reports.h"

#include "arrays.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static struct report *report;

static void start(void)
{
    report = report_new();
}

static void finish(void)
{
    report_free(report);
}

TestSuite(report, .init = start, .fini = finish);

static uint64_t writes_in(const char *file, const char *dataset)
{
    struct report_row *row = report_child(report, &report->totals, file);
    return (dataset ? report_child(report, row, dataset) : row)->counters.count[COUNT_WRITES_IN];
}

static bool read_text(const char *text, char error[READ_REPORT_ERROR_MAX])
{
    FILE *in = fmemopen((void *)text, strlen(text), "r");
    bool valid = read_report(report, in, error);
    fclose(in);
    return valid;
}

static void expect_same_reports(const struct report *actual, const struct report *expected)
{
    char *wanted = strdup(printed(expected, report_write_json));
    cr_expect_str_eq(printed(actual, report_write_json), wanted);
    free(wanted);
}

Test(counters, merging_adds_counts_and_keeps_the_larger_peak)
{
    struct counters into = {
        .forwards[FORWARD_REASONS - 1] = 2, .peak_memory = 9, .chunk_row_bytes = 1};
    struct counters from = {
        .forwards[FORWARD_REASONS - 1] = 3, .peak_memory = 4, .chunk_row_bytes = 7};
    counters_merge(&into, &from);
    cr_expect_eq(into.forwards[FORWARD_REASONS - 1], 5);
    cr_expect_eq(into.peak_memory, 9);
    cr_expect_eq(into.chunk_row_bytes, 7);
}

Test(counters, lookup_by_name)
{
    struct counters counters = {.count[COUNT_WRITES_OUT] = 1,
                                .nanoseconds[PHASE_MERGE] = 2,
                                .drains[DRAIN_FLUSH] = 3,
                                .forwards[FORWARD_LARGE] = 4,
                                .peak_memory = 5};
    const char *known[] = {"writes_out", "nanoseconds.merge", "drains.flush", "forwards.large",
                           "peak_memory"};
    const char *unknown[] = {
        "", "flush", "drains", "drains_flush", "forwards.flush", "seconds.merge"};
    uint64_t value;
    for (unsigned i = 0; i < COUNT_OF(known); i++)
        cr_expect(counters_lookup(&counters, known[i], &value) && value == i + 1, "%s", known[i]);
    for (unsigned i = 0; i < COUNT_OF(unknown); i++)
        cr_expect_not(counters_lookup(&counters, unknown[i], &value), "%s", unknown[i]);
}

Test(report, rows_add_up_by_name)
{
    struct counters one = writes(1, 0);
    report_add(report, "a", "/x", &one);
    report_add(report, "b", "/x", &one);
    report_add(report, "a", "/x", &one);
    report_add(report, "a", NULL, &one);
    cr_expect_eq(writes_in("a", "/x"), 2);
    cr_expect_eq(writes_in("b", "/x"), 1);
    cr_expect_eq(writes_in("a", NULL), 3);
    cr_expect_eq(report->totals.counters.count[COUNT_WRITES_IN], 4);
}

Test(report, json_has_the_documented_shape)
{
    struct counters counters = writes(10, 2);
    counters.nanoseconds[PHASE_WRITE] = 1000000007;
    counters.drains[DRAIN_FLUSH] = 2;
    report_add(report, "f.h5", "/a", &counters);
    report_note(report, 100, 50, 3);
    report_note(report, 1, 1, 1);
    json_t *root = json_loads(printed(report, report_write_json), JSON_REJECT_DUPLICATES, NULL);
    const char *version, *name;
    int ranks, budget, peak, in, out, flushes;
    double seconds;
    json_error_t error;
    cr_assert_eq(json_unpack_ex(
                     root, &error, 0, "{ss si si si s{si} s[{s[{ss si s{sf} s{si!} s{!}}!]}!]}",
                     "version", &version, "ranks", &ranks, "budget", &budget, "peak_memory", &peak,
                     "totals", "writes_in", &in, "files", "datasets", "name", &name, "writes_out",
                     &out, "seconds", "write", &seconds, "drains", "flush", &flushes, "forwards"),
                 0, "%s", error.text);
    cr_expect_str_eq(version, COALESCE_VERSION);
    cr_expect_str_eq(name, "/a");
    cr_expect(ranks == 3 && budget == 100 && peak == 50 && in == 10 && out == 2 && flushes == 2);
    cr_expect_float_eq(seconds, 1.000000007, 1e-12);
    json_decref(root);
}

Test(report, names_of_any_bytes_give_valid_json)
{
    struct counters one = writes(1, 1);
    report_add(report, "\"\\%s\t\x7f\xc2\x9b é€😀",
               "\xff\x80\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82", &one);
    json_t *root = json_loads(printed(report, report_write_json), 0, NULL);
    const char *file, *dataset;
    cr_assert_eq(json_unpack(root, "{s[{ss s[{ss}]}]}", "files", "name", &file, "datasets", "name",
                             &dataset),
                 0);
    cr_expect_str_eq(file, "\"\\%s\t\x7f\xc2\x9b é€😀");
    cr_expect_str_eq(dataset, "\\xff\\x80\\xc0\\xaf\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xe2\\x82");
    json_decref(root);
}

static void add_numbered(int count, bool files, int name_length)
{
    static char name[1 << 20];
    struct counters one = writes(1, 1);
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%0*d", name_length, i);
        report_add(report, files ? name : "f", files ? NULL : name, &one);
    }
}

Test(report, rows_past_the_limit_go_to_others)
{
    add_numbered(REPORT_DATASETS_MAX + 500, false, 1);
    add_numbered(1, false, 1);
    add_numbered(REPORT_FILES_MAX + 20, true, 1);
    cr_expect_eq(report->datasets, REPORT_DATASETS_MAX + 1);
    cr_expect_eq(report->files, REPORT_FILES_MAX + 1);
    cr_expect_eq(writes_in("f", "0"), 2);
    cr_expect_eq(writes_in("f", "(others)"), 500);
    cr_expect_eq(writes_in("(others)", NULL), 21);
}

Test(report, long_names_do_not_grow_it_without_bound)
{
    add_numbered(40, false, 1000000);
    cr_expect_leq(report->name_bytes, REPORT_NAME_BYTES_MAX);
    cr_expect_eq(writes_in("f", "(others)"), 7);
}

Test(report, packing_keeps_everything)
{
    struct report *sample = sample_report();
    size_t size;
    void *packed = report_pack(sample, &size);
    report_add_packed(report, packed, size);
    expect_same_reports(report, sample);
    uint64_t once = writes_in("b.h5", "/x");
    report_add_packed(report, packed, size);
    cr_expect_eq(writes_in("b.h5", "/x"), 2 * once);
    free(packed);
    report_free(sample);
}

Test(report, reading_json_keeps_everything)
{
    struct report *sample = sample_report();
    char error[READ_REPORT_ERROR_MAX];
    cr_assert(read_text(printed(sample, report_write_json), error), "%s", error);
    expect_same_reports(report, sample);
    report_free(sample);
}

Test(report, reading_names_the_wrong_member)
{
#define START "{\"connector\":\"coalesce\",\"totals\":"
    static const char *const cases[][2] = {
        {"{\"connector\":", "line 1"},
        {"[]", "\"connector\""},
        {"{\"connector\":\"log\"}", "\"connector\""},
        {START "1}", "\"totals\""},
        {START "{}}", "\"files\""},
        {START "{},\"budget\":\"1G\"}", "\"budget\""},
        {START "{},\"peak_memory\":1e300}", "\"peak_memory\""},
        {START "{},\"ranks\":5000000000}", "\"ranks\""},
        {START "{\"writes_in\":-1}}", "\"writes_in\""},
        {START "{\"drains\":[]}}", "\"drains\""},
        {START "{},\"files\":[7]}", "\"name\""},
        {START "{},\"files\":[{\"name\":\"f\"}]}", "\"datasets\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char error[READ_REPORT_ERROR_MAX] = "";
        cr_expect_not(read_text(cases[i][0], error), "%s", cases[i][0]);
        EXPECT_TEXT(error, cases[i][1]);
    }
}
