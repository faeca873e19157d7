/* Sequences run in forked children, where the connector keeps fewer closed datasets open. Unless
 * AS_WORKER is set, this hides the fork from it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *);
    *(void **)&next = dlsym(RTLD_NEXT, "fopen64");
    return strcmp(path, "/proc/self/stat") == 0 && !getenv("AS_WORKER") ? NULL : next(path, mode);
}
