#include "host/lock.h"

#include "host/host.h"

#include <sched.h>

bool lock_try(void)
{
    bool acquired = false;
    return h5.H5TSmutex_acquire && h5.H5TSmutex_release &&
           h5.H5TSmutex_acquire(1, &acquired) >= 0 && acquired;
}

void lock_release(void)
{
    /* This gives up all the thread's holds, also that of a call whose callback we are in. */
    unsigned count = 0;
    h5.H5TSmutex_release(&count);
    for (bool acquired = false;
         count > 1 && h5.H5TSmutex_acquire(count - 1, &acquired) >= 0 && !acquired;)
        sched_yield();
}
