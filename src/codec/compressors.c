#include "codec/compressors.h"

#include "base/memory.h"

#include <libdeflate.h>

enum {
    ALLOCATOR_SLACK = 32
};

static struct compressors *cache;

/* Charged by size, since libdeflate's allocator hook is global and the program may use it too. */
static size_t compressor_bytes(unsigned effort)
{
    return (size_t)(effort == 0 ? 8 : 660) * 1024;
}

size_t compressors_memory(effort_set efforts)
{
    size_t bytes = sizeof(struct compressors) + ALLOCATOR_SLACK;
    for (unsigned effort = 0; effort < EFFORT_COUNT; effort++)
        if (efforts >> effort & 1)
            bytes += compressor_bytes(effort);
    return bytes;
}

struct compressors *compressors_take(effort_set efforts)
{
    struct compressors *taken = cache ? cache : memory_zalloc(sizeof *taken);
    if (!taken)
        return NULL;
    cache = taken->next;
    for (unsigned effort = 0; effort < EFFORT_COUNT; effort++) {
        if (!(efforts >> effort & 1) || taken->by_effort[effort])
            continue;
        taken->by_effort[effort] = libdeflate_alloc_compressor((int)effort);
        if (!taken->by_effort[effort]) {
            compressors_give_back(taken);
            return NULL;
        }
        memory_charge(compressor_bytes(effort));
    }
    taken->next = NULL;
    return taken;
}

void compressors_give_back(struct compressors *compressors)
{
    compressors->next = cache;
    cache = compressors;
}

void compressors_trim(void)
{
    while (cache) {
        struct compressors *freed = cache;
        cache = freed->next;
        for (unsigned effort = 0; effort < EFFORT_COUNT; effort++) {
            if (freed->by_effort[effort])
                memory_refund(compressor_bytes(effort));
            libdeflate_free_compressor(freed->by_effort[effort]);
        }
        memory_free(freed);
    }
}
