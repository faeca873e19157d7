#include "base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t proc_stat(enum proc_field field)
{
    char line[1024] = "";
    FILE *status = fopen("/proc/self/stat", "re");
    if (!status)
        return 0;
    size_t length = fread(line, 1, sizeof line - 1, status);
    fclose(status);
    /* The second field is a name, which may hold anything. */
    const char *at = memrchr(line, ')', length);
    for (unsigned number = 2; at && number < field; number++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}
