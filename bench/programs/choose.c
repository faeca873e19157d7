/* Picks a workload from the command line and runs it. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct workload *find_workload(const char *name)
{
    for (const struct workload *const *table = workload_tables; *table; table++)
        for (const struct workload *workload = *table; workload->name; workload++)
            if (strcmp(workload->name, name) == 0)
                return workload;
    return NULL;
}

static int usage(const char *program)
{
    fprintf(stderr, "usage: %s WORKLOAD DIRECTORY [SCALE [SOURCE]]\nworkloads:", program);
    for (const struct workload *const *table = workload_tables; *table; table++)
        for (const struct workload *workload = *table; workload->name; workload++)
            fprintf(stderr, " %s", workload->name);
    fputc('\n', stderr);
    return 2;
}

int run_workload(int argc, char **argv)
{
    const struct workload *workload = argc >= 3 ? find_workload(argv[1]) : NULL;
    if (argc > 3)
        arguments.scale = strtod(argv[3], NULL);
    if (!workload || !(arguments.scale > 0))
        return usage(argv[0]);
    arguments.directory = argv[2];
    arguments.source = argc > 4 ? argv[4] : NULL;
    start_hdf5();
    workload->run();
    return 0;
}
