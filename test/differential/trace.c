#include "trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entry {
    const char *label;
    size_t size;
};

bool narrating, in_filter_hook;

static bool recording;
static unsigned char *tape;
static size_t capacity, position;

void trace_record(void)
{
    recording = true;
    position = 0;
}

void trace_compare(void)
{
    recording = false;
    position = 0;
}

void narrate(bool is_detail, const char *format, ...)
{
    static char details[2048];
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t used = strlen(details);
    if (is_detail) {
        snprintf(details + used, sizeof details - used, "%s %s", used ? "," : ":", text);
        return;
    }
    printf("    %s%s\n", text, details);
    fflush(stdout);
    details[0] = '\0';
}

const char *tuple(int rank, const hsize_t *values)
{
    static char buffers[8][96];
    static unsigned turn;
    char *text = buffers[turn++ % 8];
    int length = sprintf(text, "[");
    for (int i = 0; i < rank; i++)
        length += sprintf(text + length, "%s%lld", i ? "," : "", (long long)values[i]);
    sprintf(text + length, "]");
    return text;
}

static void append(const void *bytes, size_t size)
{
    if (position + size > capacity) {
        capacity = 2 * (position + size);
        unsigned char *grown = realloc(tape, capacity);
        if (!grown)
            abort();
        tape = grown;
    }
    memcpy(tape + position, bytes, size);
    position += size;
}

static void show(const char *who, const unsigned char *bytes, size_t size, size_t from)
{
    printf("      %-9s", who);
    for (size_t i = from; i < size && i < from + 24; i++)
        printf(" %02x", bytes[i]);
    printf("  \"");
    for (size_t i = from; i < size && i < from + 24; i++)
        putchar(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
    printf("\" of %zu bytes\n", size);
}

static herr_t show_cause(unsigned depth, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (depth < 3)
        printf("      %s: %s\n", error->func_name, error->desc);
    return 0;
}

static void explain(struct entry expected, struct entry found, const unsigned char *bytes)
{
    const unsigned char *recorded = tape + position;
    size_t same = 0;
    while (same < expected.size && same < found.size && recorded[same] == bytes[same])
        same++;
    printf("  DIFFERS: %s, from byte %zu\n", found.label, same);
    if (expected.label != found.label)
        printf("      native observed %s instead\n", expected.label);
    show("native", recorded, expected.size, same / 8 * 8);
    show("this run", bytes, found.size, same / 8 * 8);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, show_cause, NULL);
    fflush(stdout);
}

void observe_bytes(const char *label, const void *bytes, size_t size)
{
    struct entry found = {label, size}, expected;
    if (recording) {
        append(&found, sizeof found);
        append(bytes, size);
        return;
    }
    memcpy(&expected, tape + position, sizeof expected);
    position += sizeof expected;
    if (expected.label != label || expected.size != size ||
        memcmp(tape + position, bytes, size) != 0) {
        if (narrating)
            explain(expected, found, bytes);
        _exit(EXIT_DIFFERS);
    }
    position += size;
}

void observe_text(const char *label, const char *text)
{
    observe_bytes(label, text, strlen(text));
}

int64_t observe(const char *label, int64_t value)
{
    observe_bytes(label, &value, sizeof value);
    return value;
}

static herr_t innermost(unsigned depth, const H5E_error2_t *error, void *function)
{
    if (depth == 0)
        *(const char **)function = error->func_name;
    return 0;
}

int64_t observe_status(const char *label, int64_t result)
{
    const char *origin = result < 0 ? "no error stack" : "success";
    if (result < 0) {
        if (!in_filter_hook)
            H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, (void *)&origin);
        SAY("-> %.*s failed in %s", (int)strcspn(label, "("), label, origin);
    }
    observe_text(label, origin);
    return result;
}
