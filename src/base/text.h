/* Reading and printing text, the same in every locale that the host program may have set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A list of units ends with a NULL name. The names of one scale start with the one to print. */
struct unit {
    const char *name;
    uint64_t scale;
};

extern const struct unit size_units[], time_units[], no_units[];

/* Equality without regard to ASCII case, or to the difference between - and _. */
bool text_is(const char *text, const char *word);

/* Reads "64M" or "1.5 GiB". A fraction needs a unit that is larger than 1. */
bool text_to_quantity(const char *text, const struct unit *units, uint64_t *value);

/* Short strings returned by value, to be used within one expression or stored. */
struct label {
    char text[256];
};

/* In the largest unit that divides it, so that text_to_quantity reads it back. */
struct label text_exact(uint64_t value, const struct unit *units);
struct label text_size(uint64_t bytes);
struct label text_seconds(uint64_t nanoseconds);
struct label text_count(uint64_t count);

/* Safe for a terminal: escapes control characters and keeps the last `columns` characters. */
struct label text_printable(const char *text, unsigned columns);

/* The length of the UTF-8 character that starts the text, or 0 if it is not a valid one. */
size_t text_decode(const char *text, uint32_t *code);
