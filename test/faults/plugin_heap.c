/* Rewrites the plugin's table of imported functions. That tests the very file that users load,
 * leaves HDF5's allocations alone, and keeps a sanitizer's allocator in place. */
#include "plugin_heap.h"

#include "arrays.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct trigger heap_trigger;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t blocks[4096];
static size_t block_count;

static void *remember(void *block)
{
    pthread_mutex_lock(&lock);
    if (block_count == COUNT_OF(blocks))
        errx(EXIT_FAILURE, "the plugin has too many blocks to watch");
    blocks[block_count] = (uintptr_t)block;
    block_count += block && block != MAP_FAILED;
    pthread_mutex_unlock(&lock);
    return block;
}

static void *forget(void *block)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i] == (uintptr_t)block)
            blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
    return block;
}

size_t plugin_heap_blocks(void)
{
    return block_count;
}

static bool exhausted(void)
{
    if (!trigger_fires(&heap_trigger))
        return false;
    errno = ENOMEM;
    return true;
}

#define WATCH(name, failure, parameters, ...)                                                      \
    static void *watched_##name parameters                                                         \
    {                                                                                              \
        return exhausted() ? (failure) : remember(name(__VA_ARGS__));                              \
    }

WATCH(malloc, NULL, (size_t size), size)
WATCH(calloc, NULL, (size_t count, size_t size), count, size)
WATCH(realloc, NULL, (void *block, size_t size), forget(block), size)
WATCH(aligned_alloc, NULL, (size_t alignment, size_t size), alignment, size)
WATCH(strdup, NULL, (const char *text), text)
WATCH(mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset), at,
      size, access, flags, file, offset)
WATCH(mremap, MAP_FAILED, (void *block, size_t before, size_t after, int flags), forget(block),
      before, after, flags)

static void watched_free(void *block)
{
    free(forget(block));
}

static int watched_munmap(void *block, size_t size)
{
    return munmap(forget(block), size);
}

static int watched_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  void *(*body)(void *), void *argument)
{
    return exhausted() ? EAGAIN : pthread_create(thread, attributes, body, argument);
}

typedef void (*function)(void);

static function replacement(const char *name)
{
#define REPLACE(import, by)                                                                        \
    if (strcmp(name, #import) == 0)                                                                \
    return (function)watched_##by
    REPLACE(malloc, malloc);
    REPLACE(calloc, calloc);
    REPLACE(realloc, realloc);
    REPLACE(aligned_alloc, aligned_alloc);
    REPLACE(strdup, strdup);
    REPLACE(mmap, mmap);
    REPLACE(mmap64, mmap);
    REPLACE(mremap, mremap);
    REPLACE(free, free);
    REPLACE(munmap, munmap);
    REPLACE(pthread_create, pthread_create);
    return NULL;
}

// NOLINTBEGIN(performance-no-int-to-ptr): ELF tables hold addresses as integers
static Elf64_Xword dynamic_entry(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_un.d_val;
}

static void redirect(const struct link_map *library, Elf64_Sxword table, Elf64_Sxword table_size)
{
    const Elf64_Sym *symbols = (void *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (void *)dynamic_entry(library, DT_STRTAB);
    const Elf64_Rela *relocations = (void *)dynamic_entry(library, table);
    uintptr_t page = (uintptr_t)getpagesize();
    for (size_t i = 0; i < dynamic_entry(library, table_size) / sizeof *relocations; i++) {
        function watched = replacement(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name);
        uintptr_t slot = library->l_addr + relocations[i].r_offset;
        if (watched) {
            if (mprotect((void *)(slot & -page), page, PROT_READ | PROT_WRITE) != 0)
                err(EXIT_FAILURE, "mprotect");
            *(function *)slot = watched;
        }
    }
}
// NOLINTEND(performance-no-int-to-ptr)

void plugin_heap_watch(void)
{
    struct link_map *library = NULL;
    void *plugin = dlopen("libh5coalesce.so", RTLD_NOW | RTLD_NOLOAD);
    if (!plugin || dlinfo(plugin, RTLD_DI_LINKMAP, &library) != 0)
        errx(EXIT_FAILURE, "the plugin is not loaded");
    redirect(library, DT_JMPREL, DT_PLTRELSZ);
    redirect(library, DT_RELA, DT_RELASZ);
}
