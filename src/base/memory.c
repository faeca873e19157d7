#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static size_t used, peak;

/* What a block really costs: its usable size and the allocator's header. */
static size_t footprint(void *block)
{
    return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *counted(void *block)
{
    memory_charge(footprint(block));
    return block;
}

void *memory_alloc(size_t size)
{
    return counted(malloc(size));
}

void *memory_zalloc(size_t size)
{
    return counted(calloc(1, size));
}

char *memory_strdup(const char *text)
{
    return counted(strdup(text));
}

void memory_free(void *block)
{
    memory_refund(footprint(block));
    free(block);
}

void memory_charge(size_t size)
{
    used += size;
    if (used > peak)
        peak = used;
}

void memory_refund(size_t size)
{
    used -= size;
}

size_t memory_used(void)
{
    return used;
}

size_t memory_peak(void)
{
    return peak;
}
