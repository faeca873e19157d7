#include "hook.h"

#include <stddef.h>

static void (*armed)(void);
static enum hook_site armed_site;

void hook_arm(enum hook_site site, void (*action)(void))
{
    armed = action;
    armed_site = site;
}

void hook_reach(enum hook_site site)
{
    void (*action)(void) = armed;
    if (!action || site != armed_site)
        return;
    armed = NULL;
    action();
}

bool hook_finish(void)
{
    bool fired = !armed;
    hook_reach(armed_site);
    return fired;
}
