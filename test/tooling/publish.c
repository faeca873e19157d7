#include "cli/read_report.h"
#include "report/report.h"
#include "reports.h"

#include "scratch.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

TestSuite(publish, .init = scratch_enter, .fini = scratch_leave);

static bool publish(const char *destination, uint64_t count)
{
    struct report *report = report_new();
    struct counters counters = writes(count, 1);
    report_add(report, "f.h5", "/a", &counters);
    bool published = report_publish(report, destination);
    report_free(report);
    return published;
}

static void expect_reports(const char *pattern, size_t files, uint64_t count)
{
    glob_t found;
    glob(pattern, 0, NULL, &found);
    cr_expect_eq(found.gl_pathc, files, "%zu files match %s", found.gl_pathc, pattern);
    struct report *report = report_new();
    for (size_t i = 0; i < found.gl_pathc; i++)
        cr_expect(read_report_file(report, found.gl_pathv[i]));
    cr_expect_eq(report->totals.counters.count[COUNT_WRITES_IN], count, "in %s", pattern);
    report_free(report);
    globfree(&found);
}

/* A report by another copy of the plugin, longer than those that the tests publish. */
static void plant(const char *path, time_t written)
{
    struct report *report = sample_report();
    report->totals.counters = writes(1000, 1);
    FILE *out = fopen(path, "w");
    report_write_stamped_json(
        report, &(struct report_stamp){(uint64_t)getpid(), 1, (uint64_t)written * 1000000000}, out);
    fclose(out);
    report_free(report);
}

static const char *with_pid(const char *before, const char *after)
{
    static char name[64];
    snprintf(name, sizeof name, "%s%d%s", before, getpid(), after);
    return name;
}

Test(publish, a_stale_report_is_replaced)
{
    plant("r.json", time(NULL) - 3600);
    cr_expect(publish("r.json", 5));
    expect_reports("*", 1, 5);
}

Test(publish, a_report_written_since_the_start_is_kept)
{
    plant("r.json", time(NULL) + 1);
    cr_expect(publish("r.json", 5));
    cr_expect(publish("r.json", 6));
    expect_reports(with_pid("r.", ".json"), 1, 6);
    expect_reports("*", 2, 1006);
}

Test(publish, a_file_that_another_process_is_writing_is_kept)
{
    int other = open("report", O_CREAT | O_WRONLY, 0666);
    cr_assert_eq(flock(other, LOCK_EX), 0);
    cr_expect(publish("report", 5));
    expect_reports(with_pid("report.", ""), 1, 5);
    cr_expect_eq(lseek(other, 0, SEEK_END), 0);
}

Test(publish, a_second_call_replaces_the_first)
{
    cr_expect(publish("r.json", 1234567) && publish("r.json", 7));
    expect_reports("*", 1, 7);
}

Test(publish, percent_p_is_the_process_id)
{
    cr_expect(publish("1%-%%p-%p.json", 5));
    expect_reports(with_pid("1%-%p-", ".json"), 1, 5);
}

Test(publish, the_same_process_id_on_another_node_is_not_overwritten)
{
    char sibling[64];
    snprintf(sibling, sizeof sibling, "%d.%d.json", getpid(), getpid());
    plant(with_pid("", ".json"), 1);
    plant(sibling, 1);
    cr_expect(publish("%p.json", 5));
    expect_reports("*.2.json", 1, 5);
    expect_reports("*", 3, 2005);
}

Test(publish, processes_that_race_all_keep_their_reports)
{
    enum {
        PROCESSES = 24
    };
    plant("r.json", 1);
    int gate[2], status;
    cr_assert_eq(pipe(gate), 0);
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            close(gate[1]);
            _exit(read(gate[0], &status, 1) != 0 || !publish("r.json", 1));
        }
    }
    close(gate[1]);
    while (wait(&status) > 0)
        cr_expect_eq(status, 0);
    expect_reports("*", PROCESSES, PROCESSES);
}

Test(publish, a_failure_gets_one_line)
{
    cr_redirect_stderr();
    cr_expect(publish("", 1));
    cr_expect_not(publish("missing/r.json", 1));
    cr_expect_not(publish(".", 1));
    cr_expect_not(publish("/dev/full", 1));
    fflush(stderr);
    cr_expect_stderr_eq_str(
        "coalesce: cannot write the report missing/r.json: No such file or directory\n"
        "coalesce: cannot write the report .: Is a directory\n"
        "coalesce: cannot write the report /dev/full: No space left on device\n");
}

Test(publish, stderr_gets_the_summary)
{
    cr_redirect_stderr();
    cr_expect(publish("stderr", 0));
    fflush(stderr);
    cr_expect_stderr_eq_str(
        "coalesce: loaded, but no dataset was written through it, so it cannot help\n");
    expect_reports("*", 0, 0);
}
