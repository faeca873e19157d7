#include "error_stack.h"

#include "check.h"

#include <hdf5.h>
#include <string.h>

static herr_t find_text(unsigned depth, const H5E_error2_t *error, void *wanted)
{
    const char **missing = wanted;
    (void)depth;
    if (*missing && error->desc && strstr(error->desc, *missing))
        *missing = NULL;
    return 0;
}

bool error_mentions(const char *text)
{
    MUST(H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_text, (void *)&text));
    return !text;
}
