#include "scratch.h"

#include "check.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX];

const char *scratch_enter_under(const char *parent)
{
    if (!parent)
        parent = getenv("TMPDIR");
    MUST(snprintf(folder, sizeof folder, "%s/coalesce-XXXXXX", parent ? parent : "/tmp"));
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && getcwd(folder, sizeof folder));
    return folder;
}

void scratch_enter(void)
{
    scratch_enter_under(NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void scratch_leave(void)
{
    MUST(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS));
}
