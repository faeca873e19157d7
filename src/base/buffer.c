#include "base/buffer.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large buffers are mapped: they grow without a copy, go back to the system when freed, and take
 * huge pages, without which page faults cost more than filling them. */
enum {
    HUGE_PAGE = 2 << 20,
    MAPPED_FROM = 128 << 10
};

/* Growing on the heap leaves about as much again in holes, which stay when it moves out. */
static size_t buffer_cost(size_t capacity)
{
    return capacity < MAPPED_FROM ? 2 * capacity : capacity + MAPPED_FROM;
}

size_t buffer_growth(const struct buffer *buffer, size_t capacity)
{
    size_t now = buffer_cost(buffer->capacity), then = buffer_cost(capacity);
    return capacity > buffer->capacity && then > now ? then - now : 0;
}

static void *map(const struct buffer *buffer, size_t capacity)
{
    bool mapped = buffer->capacity >= MAPPED_FROM;
    void *bytes =
        mapped ? mremap(buffer->bytes, buffer->capacity, capacity, MREMAP_MAYMOVE)
               : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    if (capacity >= HUGE_PAGE && buffer->capacity < HUGE_PAGE)
        madvise(bytes, capacity, MADV_HUGEPAGE);
    if (!mapped && buffer->bytes) {
        memcpy(bytes, buffer->bytes, buffer->capacity);
        free(buffer->bytes);
    }
    return bytes;
}

static bool resize(struct buffer *buffer, size_t capacity)
{
    void *bytes =
        capacity >= MAPPED_FROM ? map(buffer, capacity) : realloc(buffer->bytes, capacity);
    if (!bytes)
        return false;
    memory_refund(buffer_cost(buffer->capacity));
    memory_charge(buffer_cost(capacity));
    *buffer = (struct buffer){bytes, capacity};
    return true;
}

bool buffer_reserve(struct buffer *buffer, size_t capacity)
{
    return capacity <= buffer->capacity || resize(buffer, capacity);
}

void buffer_shrink(struct buffer *buffer, size_t capacity)
{
    if (capacity < MAPPED_FROM && buffer->capacity >= MAPPED_FROM)
        capacity = MAPPED_FROM;
    if (capacity < buffer->capacity)
        resize(buffer, capacity);
}

bool buffer_grow(struct buffer *buffer, size_t capacity, size_t spare)
{
    size_t wanted = capacity < HUGE_PAGE ? capacity : capacity / 2;
    size_t roomy = capacity + (wanted < spare ? wanted : spare);
    size_t whole_pages = roomy / HUGE_PAGE * HUGE_PAGE;
    return buffer_reserve(buffer, whole_pages >= capacity ? whole_pages : roomy);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->capacity >= MAPPED_FROM)
        munmap(buffer->bytes, buffer->capacity);
    else
        free(buffer->bytes);
    memory_refund(buffer_cost(buffer->capacity));
    *buffer = (struct buffer){0};
}
