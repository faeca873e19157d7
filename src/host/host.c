#include "host/host.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct host h5;

/* Tells libraries apart. Programs do not take its address, which would put a stub in its place. */
static const char landmark[] = "H5VLintrospect_opt_query";

void *host_library_of(const void *address)
{
    Dl_info info;
    struct link_map *map;
    if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP))
        return NULL;
    void *library = dlopen(*map->l_name ? map->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    return library && dlsym(library, "H5get_libversion") ? library : NULL;
}

bool host_is(void *library)
{
    return h5.library && dlsym(library, landmark) == dlsym(h5.library, landmark);
}

struct span {
    uintptr_t start, size;
};

static int find_own_code(struct dl_phdr_info *object, size_t size, void *found)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        struct span span = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type == PT_LOAD && (uintptr_t)h5.H5Tfind - span.start < span.size) {
            if (strstr(basename(object->dlpi_name), "hdf5"))
                *(struct span *)found = span;
            return 1;
        }
    }
    return 0;
}

static struct span own_code;

bool host_owns(const void *function)
{
    return (uintptr_t)function - own_code.start < own_code.size;
}

void *host_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : dlsym(h5.library, name);
}

static bool resolve(void *library, const char *name, void *pointer)
{
    void *symbol = dlsym(library, name);
    memcpy(pointer, &symbol, sizeof symbol);
    return symbol;
}

static void learn_version(void)
{
    /* HDF5 also loads plugins after a failed open, whose errors the program still needs. */
    hid_t errors = h5.H5Eget_num(H5E_DEFAULT) > 0 ? h5.H5Eget_current_stack() : H5I_INVALID_HID;
    unsigned major = 0, minor = 0, release = 0;
    h5.H5get_libversion(&major, &minor, &release);
    if (errors >= 0)
        h5.H5Eset_current_stack(errors);
    h5.version = HOST_VERSION(major, minor, release);
    h5.supported = major == 2 || (major == 1 && minor == 14);
    h5.tested = h5.supported && (major == 2 ? minor <= 2 : release <= 6);
}

const char *host_bind(void *library)
{
#define X(name)                                                                                    \
    if (!resolve(library, #name, &h5.name))                                                        \
        return #name;
    HOST_FUNCTIONS(X)
#undef X

    /* A program that names a variable holds the live copy of it, and the library's is stale. */
    void *scope =
        dlsym(RTLD_DEFAULT, landmark) == dlsym(library, landmark) ? RTLD_DEFAULT : library;
#define X(name, symbol)                                                                            \
    if (!resolve(scope, #symbol, &h5.name))                                                        \
        return #symbol;
    HOST_IDENTIFIERS(X)
#undef X

#define X(result, name, parameters) resolve(library, #name, &h5.name);
    HOST_OPTIONALS(X)
    learn_version();
    if (h5.tested) {
        HOST_OPTIONAL_INTERNALS(X)
    }
#undef X
    h5.has_internals = h5.tested;
#define X(result, name, parameters)                                                                \
    h5.has_internals = h5.has_internals && resolve(library, #name, &h5.name);
    HOST_INTERNALS(X)
#undef X

    if (h5.supported && !h5.H5VLstart_lib_state && !h5.H5VLopen_lib_context)
        return "H5VLopen_lib_context";
    dl_iterate_phdr(find_own_code, &own_code);
    h5.library = library;
    return NULL;
}
