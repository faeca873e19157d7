#include "vol/process.h"

#include "codec/encoder.h"
#include "cuda/staging.h"
#include "defer/drain.h"
#include "defer/profile.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "host/versions.h"
#include "mpi/shared.h"

#include <pthread.h>
#include <stdatomic.h>

static bool watching_library, watching_forks, forked;
static pthread_t first_thread;
static atomic_bool several_threads;

/* The parent will write what it could not write before the fork. The child must not. */
static void disown_parents_work(void)
{
    forked = false;
    LIST_EACH (in_waiting, &waiting_files)
        LIST_EACH (link, &OWNER(in_waiting, struct file, in_waiting)->pending) {
            struct dataset *dataset = OWNER(link, struct dataset, in_pending);
            dataset->damaged = true;
            file_fail(dataset->file, "(any)", "its buffered data belongs to the parent process");
            dataset->file->write_failed = dataset->file->close_failed = true;
            log_clear(&dataset->log);
            list_remove(&dataset->in_grown);
            profile_doubt_extent(dataset);
        }
    reports_disown();
}

void process_note_call(void)
{
    if (forked)
        disown_parents_work();
    if (!pthread_equal(pthread_self(), first_thread))
        atomic_store_explicit(&several_threads, true, memory_order_relaxed);
}

/* Afterwards either process may read the file or carry on with it, as with native. This does not
 * hold HDF5's lock, so it is safe only if no other thread uses HDF5. */
static void before_fork(void)
{
    if (!several_threads && pthread_equal(pthread_self(), first_thread) && !forked)
        drain_everything(DRAIN_QUERY);
}

static void in_child(void)
{
    forked = true;
}

static void before_library_closes(void *unused)
{
    process_note_call();
    LIST_EACH (link, &all_files) {
        struct file *file = OWNER(link, struct file, in_all);
        if (file->shared)
            shared_sync(file, DRAIN_EXIT);
    }
    drain_everything(DRAIN_EXIT);
    library_closing = true;
}

void process_watch(void)
{
    if (!watching_forks) {
        first_thread = pthread_self();
        pthread_atfork(before_fork, NULL, in_child);
        if (!h5.tested)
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
    if (library_closing) {
        library_closing = watching_library = false;
        versions_reset();
    }
    return 0;
}

/* Also for a program that ends without HDF5 closing. */
__attribute__((destructor)) static void publish(void)
{
    if (!forked)
        reports_publish();
}

herr_t process_terminate(void)
{
    publish();
    room_release();
    staging_trim();
    encoder_shutdown();
    lower_release_all(library_closing);
    return 0;
}
