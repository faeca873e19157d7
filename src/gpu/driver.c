#include "gpu/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

struct driver driver;

static enum {
    ABSENT,
    LOADED,
    INITIALISED,
    UNUSABLE
} state;
static unsigned long long loads_seen;

/* Asking the loader for its count takes a lock that a fork can leave locked for ever. So a child
 * watches the end of the library list instead, until a change there shows that the lock is free. */
static const struct link_map *own_library;
static const void *last_library_at_fork;
static bool must_look;

static const void *last_library(void)
{
    const struct link_map *library = own_library;
    while (library->l_next)
        library = library->l_next;
    return library->l_ld;
}

static void after_fork_in_child(void)
{
    if (state == INITIALISED)
        state = UNUSABLE;
    last_library_at_fork = last_library();
    must_look = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    Dl_info info;
    if (dladdr1(&state, &info, (void **)&own_library, RTLD_DL_LINKMAP))
        pthread_atfork(NULL, NULL, after_fork_in_child);
}

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

static bool libraries_changed(void)
{
    if (last_library_at_fork && last_library_at_fork == last_library())
        return false;
    last_library_at_fork = NULL;
    unsigned long long before = loads_seen;
    dl_iterate_phdr(read_load_count, &loads_seen);
    return loads_seen != before;
}

/* The handle is kept, so the functions stay valid. */
static void look_for_driver(void)
{
    must_look = false;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        state = LOADED;
#define RESOLVE(name, ...)                                                                         \
    if (!(*(void **)&driver.name = dlsym(library, #name)))                                         \
        state = UNUSABLE;
        CUDA_FUNCTIONS(RESOLVE)
    }
    dlerror();
}

bool driver_present(void)
{
    if (state == ABSENT && (libraries_changed() || must_look))
        look_for_driver();
    return state == LOADED || state == INITIALISED;
}

void driver_note_initialised(void)
{
    state = INITIALISED;
}
