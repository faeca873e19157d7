#include "plugin/instance.h"

#include "host/errors.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <h5coalesce.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

typedef const struct instance *instance_finder(const void *caller);

/* How one copy asks the next. It is no part of the public API. */
EXPORT instance_finder h5coalesce_instance;

const struct instance *h5coalesce_instance(const void *caller)
{
    return instance_for(caller);
}

/* The loader shares a file that it has already loaded, but not a copy of it. */
static instance_finder *load_copy(void)
{
    Dl_info self;
    int original = dladdr(&this_instance, &self) ? open(self.dli_fname, O_RDONLY | O_CLOEXEC) : -1;
    int copy = memfd_create("libh5coalesce.so", MFD_CLOEXEC);
    ssize_t sent;
    while ((sent = sendfile(copy, original, NULL, 1 << 30)) > 0) {
    }
    close(original);

    /* The descriptor stays open, since the loader would take its next user for this file. */
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *plugin = sent == 0 ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    instance_finder *finder = NULL;
    if (plugin)
        *(void **)&finder = dlsym(plugin, "h5coalesce_instance");
    else
        close(copy);
    return finder;
}

/* Lying unselected in the plugin path, we say nothing. */
static const struct instance *refuse(const char *problem, const char *detail)
{
    static bool told;
    const char *selection = getenv("HDF5_VOL_CONNECTOR");
    if (!told && selection && strstr(selection, H5COALESCE_NAME))
        errors_print("cannot serve this program: %s%s", problem, detail);
    told = true;
    return NULL;
}

static const struct instance *choose(void *library)
{
    static instance_finder *next_copy;
    /* A caller such as ctypes has no HDF5 of its own. */
    if (!library)
        return h5.library ? &this_instance
                          : refuse("its HDF5 is linked statically and exports nothing", "");
    if (!h5.library) {
        const char *missing = host_bind(library);
        if (missing)
            return refuse("HDF5 1.14 or later is needed, and its HDF5 lacks ", missing);
    }
    if (host_is(library))
        return &this_instance;
    if (!next_copy && !(next_copy = load_copy()))
        return refuse("a second HDF5 needs a second copy of the plugin, which failed to load", "");
    return next_copy(dlsym(library, "H5get_libversion"));
}

const struct instance *instance_for(const void *caller)
{
    /* Two libraries have two locks. Binding may start HDF5, which comes back here. */
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    void *library = host_library_of(caller);
    if (library && host_is(library))
        return &this_instance;
    pthread_mutex_lock(&lock);
    const struct instance *instance = choose(library);
    pthread_mutex_unlock(&lock);
    return instance;
}
