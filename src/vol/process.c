/* What happens to buffered data when the process forks or ends, or HDF5 closes. */
#include "base/proc.h"
#include "buffer/budget.h"
#include "buffer/drain.h"
#include "buffer/inherit.h"
#include "buffer/lifetime.h"
#include "codec/encoder.h"
#include "gpu/staging.h"
#include "mpi/shared.h"
#include "vol/callbacks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    FORKED_WITHOUT_EXEC = 0x40
};

static bool watching_library, watching_forks, forked;
static pthread_t first_thread;
static atomic_bool several_threads;

static void become_child(void)
{
    forked = false;
    process_is_worker = true;
    first_thread = pthread_self();
    several_threads = false;
    EACH_FILE (file) {
        file_note_flush(file);
        file->report = NULL;
        file->destination = NULL;
        if (file->shared)
            shared_disown(file);
        inherit_file(file);
    }
    destinations_forget();
}

void process_note_call(void)
{
    if (forked)
        become_child();
    if (!pthread_equal(pthread_self(), first_thread))
        atomic_store_explicit(&several_threads, true, memory_order_relaxed);
}

/* Outside an HDF5 call, work is safe only while no other thread can be inside one. This never waits
 * for HDF5's lock: its holder may need something that this thread has. */
static void run_if_alone(void (*work)(void))
{
    bool locked = false;
    if (forked || library_closing)
        return;
    if (h5.H5TSmutex_acquire && h5.H5TSmutex_release)
        h5.H5TSmutex_acquire(1, &locked);
    if (locked || (!several_threads && pthread_equal(pthread_self(), first_thread)))
        work();
    /* This gives up all the thread's holds, also that of a call whose callback we are in. */
    unsigned holds = 0;
    if (locked)
        h5.H5TSmutex_release(&holds);
    for (locked = false; holds > 1 && h5.H5TSmutex_acquire(holds - 1, &locked) >= 0 && !locked;)
        sched_yield();
}

/* Afterwards either process may read the file or carry on with it, as with native. */
static void write_for_child(void)
{
    drain_everything(NULL, DRAIN_QUERY);
    /* MPI may allow no other thread to call it. */
    if (shared_any_journals() && pthread_equal(pthread_self(), first_thread))
        INTERNALLY(shared_write_through_everything());
}

static void before_fork(void)
{
    run_if_alone(write_for_child);
}

static void in_child(void)
{
    forked = true;
}

static void before_library_closes(void *unused)
{
    process_note_call();
    drain_abandon_calls();
    EACH_FILE (file)
        if (file->shared)
            shared_sync(file, DRAIN_EXIT);
    inherited_forget(NULL);
    drain_everything(NULL, DRAIN_EXIT);
    library_closing = true;
    drain_everything(NULL, DRAIN_EXIT); /* what filters and drivers have written meanwhile */
    INTERNALLY(drain_postponed());
}

void process_watch(void)
{
    if (!watching_forks) {
        first_thread = pthread_self();
        /* The plugin may have been loaded after the fork. */
        process_is_worker = proc_stat(PROC_FLAGS) & FORKED_WITHOUT_EXEC;
        pthread_atfork(before_fork, NULL, in_child);
        if (!h5.supported)
            errors_print(
                "HDF5 %u.%u is not a version that this connector knows, so it merges nothing",
                h5.version / 10000, h5.version / 100 % 100);
    }
    if (!watching_library)
        watching_library = h5.H5atclose(before_library_closes, NULL) >= 0;
    watching_forks = true;
    process_note_call();
}

herr_t process_initialize(hid_t vipl)
{
    if (library_closing)
        library_closing = watching_library = chunk_indexes_prepared = false;
    return 0;
}

static void publish(void)
{
    if (!forked)
        destinations_publish();
}

static void write_for_exit(void)
{
    drain_everything(NULL, DRAIN_EXIT);
}

/* For a program that ends without HDF5 closing, as after H5dont_atexit. */
__attribute__((destructor)) static void at_unload(void)
{
    if (anything_pending())
        run_if_alone(write_for_exit);
    publish();
}

herr_t process_terminate(void)
{
    publish();
    budget_trim();
    staging_trim();
    encoder_shutdown();
    lower_release_all(library_closing);
    return 0;
}
