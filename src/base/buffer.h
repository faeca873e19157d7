/* A growable block of bytes that counts against the budget. Zeroed it is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    unsigned char *bytes;
    size_t capacity;
};

/* How much more the buffer would count for with this capacity. */
size_t buffer_growth(const struct buffer *buffer, size_t capacity);

/* Makes the capacity at least `capacity`, keeping the contents. False without memory. */
bool buffer_reserve(struct buffer *buffer, size_t capacity);

/* The same, with room to spare of up to `spare` bytes, so that growing stays linear. */
bool buffer_grow(struct buffer *buffer, size_t capacity, size_t spare);

/* Gives back what it can beyond `capacity`. */
void buffer_shrink(struct buffer *buffer, size_t capacity);

void buffer_free(struct buffer *buffer);
