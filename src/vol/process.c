#include "vol/process.h"

#include "codec/encoder.h"
#include "defer/drain.h"
#include "defer/errand.h"
#include "defer/inherit.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "gpu/staging.h"
#include "host/lock.h"
#include "host/versions.h"
#include "mpi/shared.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FLAGS_FIELD = 7, /* of /proc/self/stat, after the name */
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
    LIST_EACH (link, &all_files) {
        struct file *file = OWNER(link, struct file, in_all);
        file->flushed = true;
        if (file->shared)
            shared_disown(file);
    }
    inherit_everything();
    reports_disown();
}

void process_note_call(void)
{
    if (forked)
        become_child();
    if (!pthread_equal(pthread_self(), first_thread))
        atomic_store_explicit(&several_threads, true, memory_order_relaxed);
}

/* Outside an HDF5 call, work is safe only while no other thread can be inside one. */
static void run_if_alone(void (*work)(void))
{
    if (forked || library_closing)
        return;
    if (lock_try()) {
        work();
        lock_release();
    } else if (!several_threads && pthread_equal(pthread_self(), first_thread)) {
        work();
    }
}

/* Afterwards either process may read the file or carry on with it, as with native. */
static void write_for_child(void)
{
    drain_everything(DRAIN_QUERY);
    /* MPI may allow no other thread to call it. */
    if (shared_any_journals() && !errand_running() && pthread_equal(pthread_self(), first_thread)) {
        struct errand errand = errand_begin();
        shared_settle_everything();
        errand_end(errand);
    }
}

static void before_fork(void)
{
    run_if_alone(write_for_child);
}

static void in_child(void)
{
    forked = true;
}

/* The plugin may have been loaded after the fork. */
static bool was_forked_without_exec(void)
{
    char line[512] = "";
    FILE *status = fopen("/proc/self/stat", "re");
    if (!status)
        return false;
    size_t length = fread(line, 1, sizeof line - 1, status);
    fclose(status);
    const char *field = memrchr(line, ')', length);
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

static void before_library_closes(void *unused)
{
    process_note_call();
    LIST_EACH (link, &all_files) {
        struct file *file = OWNER(link, struct file, in_all);
        if (file->shared)
            shared_sync(file, DRAIN_EXIT);
    }
    inherited_forget(NULL);
    drain_everything(DRAIN_EXIT);
    library_closing = true;
}

void process_watch(void)
{
    if (!watching_forks) {
        first_thread = pthread_self();
        process_is_worker = was_forked_without_exec();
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

static void publish(void)
{
    if (!forked)
        reports_publish();
}

static void write_for_exit(void)
{
    drain_everything(DRAIN_EXIT);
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
    room_release();
    staging_trim();
    encoder_shutdown();
    lower_release_all(library_closing);
    return 0;
}
