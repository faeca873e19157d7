#include "report/options.h"

#include "arrays.h"
#include "scratch.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct options parsed(const char *text)
{
    struct options options;
    char error[OPTIONS_ERROR_MAX];
    cr_assert(options_parse(&options, text, error), "%s: %s", text, error);
    return options;
}

static void expect_canonical(const char *typed, const char *canonical)
{
    struct options options = parsed(typed), again = parsed(canonical);
    char *text = options_format(&options);
    cr_expect_str_eq(text, canonical, "'%s' became '%s'", typed, text);
    cr_expect_arr_eq(&options, &again, sizeof options, "%s", typed);
    free(text);
}

static void expect_refused(const char *text, const char *cause)
{
    struct options options;
    char error[OPTIONS_ERROR_MAX];
    cr_assert_not(options_parse(&options, text, error), "accepted %.80s", text);
    cr_expect(strstr(error, cause), "%.80s: %s", text, error);
    cr_expect(strstr(error, "budget max_age mpi threads report under_vol under_info)"), "%s",
              error);
}

Test(options, defaults)
{
    struct options own = parsed(NULL), shared = parsed(" ;, ");
    cr_expect_arr_eq(&own, &shared, sizeof own);
    options_resolve(&own, false);
    options_resolve(&shared, true);
    cr_expect_eq(own.budget, 256 << 20);
    cr_expect_eq(shared.budget, 64 << 20);
    cr_expect_eq(shared.threads, 1);
    cr_expect_eq(own.max_age_ns, 30000000000);
    cr_expect_eq(own.mpi, MPI_MODE_EXACT);
    cr_expect_str_empty(own.report);
}

Test(options, threads_follow_the_cpu_affinity)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    struct options options = parsed("");
    options_resolve(&options, false);
    cr_expect_eq(options.threads, 1);
}

Test(options, given_values_survive_resolving)
{
    struct options options = parsed("budget=1.5GiB;max_age=250ms;mpi=off;threads=3;under_vol=514");
    options_resolve(&options, true);
    cr_expect_eq(options.budget, 3ULL << 29);
    cr_expect_eq(options.max_age_ns, 250000000);
    cr_expect_eq(options.mpi, MPI_MODE_OFF);
    cr_expect_eq(options.threads, 3);
    cr_expect_eq(options.under_vol, 514);
    cr_expect_eq(parsed("max_age=off").max_age_ns, MAX_AGE_NEVER);
}

Test(options, typed_forms_equal_the_clean_form)
{
    static const char *const forms[][2] = {
        {"budget=64M", "budget=64MiB"},
        {"budget=64mb", "budget=64MiB"},
        {"budget=64Mi", "budget=64MiB"},
        {"budget=67108864", "budget=64MiB"},
        {" BUDGET = 64 MiB ; ", "budget=64MiB"},
        {"budget=.0625g", "budget=64MiB"},
        {"budget=\"64 M\"", "budget=64MiB"},
        {"budget=64k", "budget=64KiB"},
        {"budget=65537 bytes", "budget=65537B"},
        {"budget=1G;budget=2T", "budget=2TiB"},
        {"Max-Age=0", "max_age=0"},
        {"max_age=30", ""},
        {"max_age=0.1s", "max_age=100ms"},
        {"max_age=90 min", "max_age=90m"},
        {"max_age=2H", "max_age=2h"},
        {"max_age=OFF", "max_age=never"},
        {"threads=Auto;mpi=EXACT", ""},
        {"threads=2,mpi=Relaxed,", "mpi=relaxed;threads=2"},
        {"threads=2 budget=1 G\tmpi =off\n", "budget=1GiB;mpi=off;threads=2"},
        {"report=STDERR", "report=stderr"},
        {"report=/a/long.json;report=none", ""},
        {"report=/a/long.json;report=Off", ""},
        {"report=/Données/é.json, threads=1", "threads=1;report=/Données/é.json"},
        {"report=/my runs/a,b.json", "report=\"/my runs/a,b.json\""},
        {"report={/a;b}", "report=\"/a;b\""},
        {"report='/it''s \"so\"'", "report=\"/it's \"\"so\"\"\""},
        {"under_vol=0;under_info={}", ""},
        {"under_vol=Native", ""},
        {"under_vol=7;under_vol=LOG", "under_vol=LOG"},
        {"under_vol=LOG;under_vol=7", "under_vol=7"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        expect_canonical(forms[i][0], forms[i][1]);
}

Test(options, under_info_keeps_nested_braces)
{
    struct options options =
        parsed("under_vol=1;under_info={under_vol=1;under_info={a=1,b={}}};threads=2");
    cr_expect_str_eq(options.under_info, "under_vol=1;under_info={a=1,b={}}");
    cr_expect_eq(options.threads, 2);
}

Test(options, a_bad_option_names_itself_and_lists_the_valid_ones)
{
    static const char *const cases[][2] = {
        {"budgt=1G", "unknown option 'budgt'"},
        {"threads=1 speed=9", "unknown option 'speed'"},
        {"=1", "unknown option ''"},
        {"\033[2J=1", "'\\x1b[2J'"},
        {"budget", "budget needs = and a value"},
        {"budget 1G", "budget needs = and a value"},
        {"budget=", "'' for budget"},
        {"budget=65535", "at least 64KiB"},
        {"budget=0", "'0' for budget"},
        {"budget=-1G", "'-1G' for budget"},
        {"budget=1,5G", "'1,5G' for budget"},
        {"budget=1.2.3G", "for budget"},
        {"budget=70000.5", "for budget"},
        {"budget=1e9", "for budget"},
        {"budget=G", "for budget"},
        {"budget=8000000T", "for budget"},
        {"budget=16777217T", "for budget"},
        {"budget=18446744073709551616", "for budget"},
        {"budget=99999999999999999999999", "for budget"},
        {"budget=0.000000000000000000001T", "for budget"},
        {"max_age=0,5s", "'0,5s' for max_age"},
        {"max_age=18446744073.9s", "for max_age"},
        {"max_age=soon", "for max_age"},
        {"mpi=on", "exact, relaxed or off"},
        {"threads=0", "from 1 to 256"},
        {"threads=257", "from 1 to 256"},
        {"threads=1.5", "for threads"},
        {"report=", "for report"},
        {"report=\"a", "report lacks its closing quote"},
        {"under_vol=65536", "for under_vol"},
        {"under_vol=-1", "for under_vol"},
        {"under_info={a={}", "under_info lacks its closing brace"},
        {"under_info={a}}", "unknown option '}'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refused(cases[i][0], cases[i][1]);
}

Test(options, long_values_are_refused_not_cut)
{
    static char text[1 << 20];
    static const struct {
        const char *start, *cause;
        size_t length;
    } cases[] = {
        {"under_vol=", "for under_vol", 64},
        {"under_info=", "fewer than 4096 bytes", UNDER_INFO_MAX},
        {"report=/", "a shorter path", PATH_MAX - 1},
        {"report=", "is too long", sizeof text - 10},
        {"", "unknown option", sizeof text - 10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memset(text, 0, sizeof text);
        memset(stpcpy(text, cases[i].start), 'x', cases[i].length);
        expect_refused(text, cases[i].cause);
    }
}

Test(options, a_report_path_becomes_absolute)
{
    cr_assert_eq(chdir("/"), 0);
    cr_expect_str_eq(parsed("report=r.json").report, "/r.json");
    setenv("HOME", "/home/50%p", 1);
    cr_expect_str_eq(parsed("report=~/r.%p.json").report, "/home/50%%p/r.%p.json");
    unsetenv("HOME");
    cr_expect_str_eq(parsed("report=~/r.json").report, "/~/r.json");
}

Test(options, a_relative_report_needs_a_current_directory)
{
    scratch_enter();
    scratch_leave();
    expect_refused("report=r.json", "the current directory is gone");
}
