/* Calls back into HDF5 from inside a file driver or a filter.
 *
 * The connector moves the moment at which those run. So an action is armed around a call, and runs
 * exactly once: inside the call if it reaches the site, and otherwise just after it. */
#pragma once

#include <stdbool.h>

enum hook_site {
    IN_DRIVER, /* before hooked_driver.h writes */
    IN_FILTER, /* before hooked_filter.h encodes or decodes */
    HOOK_SITES
};

void hook_arm(enum hook_site site, void (*action)(void));
/* Runs the action if it is still armed. Returns whether it ran inside the call instead. */
bool hook_finish(void);

/* For the driver and the filter. */
void hook_reach(enum hook_site site);
