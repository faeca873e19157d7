/* usage: scenarios [--native] [PATTERN...], where a pattern such as 'lone_*' or '*:chunked' picks
 * cases by their NAME:SHAPE. Only mpi=relaxed buffers compressed data, so those shapes run under
 * that, and one of them also under the default, as NAME:SHAPE:exact. */
#include "scenarios.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static bool is_picked(const char *name, char **patterns)
{
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !*patterns;
}

static int run_case(const struct scenario *scenario, const struct shape *shape, bool exact,
                    char **patterns)
{
    char name[128];
    bool compressed = shape->layout == COMPRESSED;
    MUST(snprintf(name, sizeof name, "%s:%s%s", scenario->name, shape->name,
                  compressed && exact ? ":exact" : ""));
    if (!is_picked(name, patterns))
        return 0;
    case_begin("%s", name);
    relaxed_by_default = !exact;
    scenario->run(shape);
    return 1;
}

static int run_scenario(const struct scenario *scenario, char **patterns)
{
    int cases = 0;
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        if (scenario->layouts == ONCE ? shape != shapes
                                      : !(scenario->layouts & LAYOUT(shape->layout)))
            continue;
        bool compressed = shape->layout == COMPRESSED;
        if (compressed)
            cases += run_case(scenario, shape, false, patterns);
        if (!compressed || !shape->flat)
            cases += run_case(scenario, shape, true, patterns);
    }
    return cases;
}

int main(int argc, char **argv)
{
    const struct scenario *groups[] = {budget_scenarios,
                                       memory_scenarios,
                                       read_scenarios,
                                       write_scenarios,
                                       object_scenarios,
                                       file_scenarios,
                                       transfer_scenarios,
                                       byte_scenarios,
                                       route_scenarios,
                                       lone_scenarios,
                                       mode_scenarios,
                                       error_scenarios,
                                       NULL};
    native_only = argc > 1 && strcmp(argv[1], "--native") == 0;
    harness_start();
    int cases = 0;
    for (size_t i = 0; groups[i]; i++)
        for (const struct scenario *scenario = groups[i]; scenario->name; scenario++)
            cases += run_scenario(scenario, argv + 1 + native_only);
    EXPECT(cases > 0, "no case has such a name");
    if (world_rank == 0)
        printf("ran %d cases on %d ranks\n", cases, world_size);
    return harness_finish();
}
