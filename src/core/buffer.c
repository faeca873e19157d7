#include "core/buffer.h"

#include "core/memory.h"

#include <string.h>
#include <sys/mman.h>

/* Large buffers are mapped: they grow without a copy, go back to the system when freed, and take
 * huge pages, without which page faults cost more than filling them. */
enum {
    HUGE_PAGE = 2 << 20,
    MAPPED_FROM = HUGE_PAGE
};

static void *map(struct buffer *buffer, size_t capacity)
{
    void *bytes;
    if (buffer->capacity >= MAPPED_FROM) {
        bytes = mremap(buffer->bytes, buffer->capacity, capacity, MREMAP_MAYMOVE);
        if (bytes == MAP_FAILED)
            return NULL;
        memory_refund(buffer->capacity);
    } else {
        bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (bytes == MAP_FAILED)
            return NULL;
        madvise(bytes, capacity, MADV_HUGEPAGE);
        if (buffer->bytes)
            memcpy(bytes, buffer->bytes, buffer->capacity);
        memory_free(buffer->bytes);
    }
    memory_charge(capacity);
    return bytes;
}

static bool resize(struct buffer *buffer, size_t capacity)
{
    void *bytes =
        capacity >= MAPPED_FROM ? map(buffer, capacity) : memory_resize(buffer->bytes, capacity);
    if (!bytes)
        return false;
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
    size_t wanted = capacity < MAPPED_FROM ? capacity : capacity / 2;
    size_t roomy = capacity + (wanted < spare ? wanted : spare);
    size_t whole_pages = roomy / HUGE_PAGE * HUGE_PAGE;
    return buffer_reserve(buffer, whole_pages >= capacity ? whole_pages : roomy);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->capacity >= MAPPED_FROM) {
        munmap(buffer->bytes, buffer->capacity);
        memory_refund(buffer->capacity);
    } else {
        memory_free(buffer->bytes);
    }
    *buffer = (struct buffer){0};
}
