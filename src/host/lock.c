#include "host/lock.h"

#include "host/host.h"

#include <dlfcn.h>
#include <sched.h>

static herr_t (*acquire)(unsigned count, bool *acquired), (*release)(unsigned *count);

void lock_bind(void *library)
{
    *(void **)&acquire = dlsym(library, "H5TSmutex_acquire");
    *(void **)&release = dlsym(library, "H5TSmutex_release");
}

bool lock_try(void)
{
    bool acquired = false;
    return acquire && release && acquire(1, &acquired) >= 0 && acquired;
}

void lock_release(void)
{
    /* This gives up all the thread's holds, also that of a call whose callback we are in. */
    unsigned count = 0;
    release(&count);
    for (bool acquired = false; count > 1 && acquire(count - 1, &acquired) >= 0 && !acquired;)
        sched_yield();
}
