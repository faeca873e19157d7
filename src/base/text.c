#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define SIZE_NAMES(letter, shift)                                                                  \
    {letter "iB", 1ULL << (shift)}, {letter, 1ULL << (shift)}, {letter "B", 1ULL << (shift)},      \
    {letter "i", 1ULL << (shift)}
#define SECOND 1000000000ULL
const struct unit size_units[] = {
    SIZE_NAMES("T", 40), SIZE_NAMES("G", 30), SIZE_NAMES("M", 20), SIZE_NAMES("K", 10),
    {"B", 1}, {"bytes", 1}, {"", 1}, {NULL, 0},
};
const struct unit time_units[] = {
    {"h", 3600 * SECOND}, {"hour", 3600 * SECOND}, {"hours", 3600 * SECOND},
    {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"minute", 60 * SECOND}, {"minutes", 60 * SECOND},
    {"s", SECOND}, {"sec", SECOND}, {"second", SECOND}, {"seconds", SECOND}, {"", SECOND},
    {"ms", 1000000}, {"us", 1000}, {"ns", 1}, {NULL, 0},
};
/* clang-format on */
const struct unit no_units[] = {{"", 1}, {NULL, 0}};

static int folded(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A' + 'a';
    return c == '-' ? '_' : c;
}

bool text_is(const char *text, const char *word)
{
    for (; folded(*text) == folded(*word); text++, word++)
        if (!*text)
            return true;
    return false;
}

bool text_to_quantity(const char *text, const struct unit *units, uint64_t *value)
{
    uint64_t digits = 0, divisor = 1;
    bool point = false, any = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !point); text++) {
        if (*text == '.') {
            point = true;
            continue;
        }
        any = true;
        if (__builtin_mul_overflow(digits, 10, &digits) ||
            __builtin_add_overflow(digits, *text - '0', &digits) ||
            __builtin_mul_overflow(divisor, point ? 10 : 1, &divisor))
            return false;
    }
    text += strspn(text, " \t");
    while (units->name && !text_is(text, units->name))
        units++;
    if (!any || !units->name || (point && units->scale == 1))
        return false;
    uint64_t fraction =
        (uint64_t)((double)(digits % divisor) / (double)divisor * (double)units->scale + 0.5);
    return !__builtin_mul_overflow(digits / divisor, units->scale, value) &&
           !__builtin_add_overflow(*value, fraction, value);
}

struct label text_exact(uint64_t value, const struct unit *units)
{
    while (value % units->scale != 0)
        units++;
    struct label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64 "%s", value / units->scale,
             value ? units->name : "");
    return label;
}

struct label text_size(uint64_t bytes)
{
    const struct unit *unit = size_units;
    while (unit->scale > bytes && unit->scale > 1)
        unit++;
    uint64_t tenths = (uint64_t)((double)bytes * 10 / (double)unit->scale + 0.5);
    struct label label;
    if (tenths < 1000 && tenths % 10 != 0)
        snprintf(label.text, sizeof label.text, "%" PRIu64 ".%" PRIu64 "%s", tenths / 10,
                 tenths % 10, unit->name);
    else
        snprintf(label.text, sizeof label.text, "%" PRIu64 "%s", (tenths + 5) / 10, unit->name);
    return label;
}

struct label text_seconds(uint64_t nanoseconds)
{
    uint64_t milliseconds = (nanoseconds / 500000 + 1) / 2;
    struct label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64 ".%03" PRIu64 "s", milliseconds / 1000,
             milliseconds % 1000);
    return label;
}

struct label text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

size_t text_decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(*code >= 0xe0) + (size_t)(*code >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Besides the C0 and C1 controls, those that break a line or reverse its direction. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* One character as a terminal should get it. */
struct glyph {
    char text[8];
    size_t consumed, columns;
};

static struct glyph next_glyph(const char *text)
{
    uint32_t code;
    size_t length = text_decode(text, &code);
    struct glyph glyph = {.consumed = length ? length : 1, .columns = 1};
    if (length > 0 && !is_control(code))
        memcpy(glyph.text, text, length);
    else if (length > 1)
        glyph.columns = (size_t)snprintf(glyph.text, sizeof glyph.text, "\\u%04x", code & 0xffffU);
    else
        glyph.columns =
            (size_t)snprintf(glyph.text, sizeof glyph.text, "\\x%02x", (unsigned char)*text);
    return glyph;
}

struct label text_printable(const char *text, unsigned columns)
{
    struct label label = {{0}};
    size_t width = 0, bytes = 0;
    struct glyph glyph;
    for (const char *at = text; *at; at += glyph.consumed) {
        glyph = next_glyph(at);
        width += glyph.columns;
        bytes += strlen(glyph.text);
    }
    char *out = label.text;
    if (width > columns || bytes >= sizeof label.text) {
        out = stpcpy(out, "...");
        for (; *text && (width + 3 > columns || bytes + 3 >= sizeof label.text);
             text += glyph.consumed) {
            glyph = next_glyph(text);
            width -= glyph.columns;
            bytes -= strlen(glyph.text);
        }
    }
    for (; *text; text += glyph.consumed) {
        glyph = next_glyph(text);
        out = stpcpy(out, glyph.text);
    }
    return label;
}
