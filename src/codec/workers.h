/* The process's worker threads. Private to src/codec.
 *
 * Workers block every signal and end after a second without work, so they never keep a process
 * alive. A fork waits for the running jobs, and the child starts workers of its own. */
#pragma once

#include <stdbool.h>

enum {
    WORKERS_MAX = 255
};

/* One lock guards the pool and whatever its jobs share. */
void workers_lock(void);
void workers_unlock(void);

/* The next two are called with the lock held. */

/* Sets up to `wanted` workers calling run_one() until it returns false. It is called with the lock
 * held, and releases it while it works. Fewer workers, or none, come if threads cannot start. */
void workers_wake(unsigned wanted, bool (*run_one)(void));

/* Sleeps until a worker has finished a job. May return early. */
void workers_await_job(void);

/* Called without the lock. Joins every worker. */
void workers_stop(void);
