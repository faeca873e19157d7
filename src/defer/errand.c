#include "defer/errand.h"

#include "host/versions.h"

static unsigned errands;

bool errand_running(void)
{
    return errands > 0;
}

struct errand errand_begin(void)
{
    errands++;
    struct quiet quiet = quiet_begin();
    return (struct errand){quiet, context_open()};
}

void errand_end(struct errand errand)
{
    context_close(errand.context);
    quiet_end(errand.quiet);
    errands--;
}
