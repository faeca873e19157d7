#include "report/options.h"

#include "base/text.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
#define NAME_OF(name, form, meaning) " " #name

static const uint64_t DEFAULT_MAX_AGE_NS = 30000000000;
static const uint64_t DEFAULT_BUDGET = 256 << 20, DEFAULT_SHARED_BUDGET = 64 << 20;
static const char *const mpi_modes[] = {"exact", "relaxed", "off"};

enum {
    DEFAULT_THREADS_MAX = 8,
    CONNECTOR_VALUE_MAX = 65535,
    VALUE_MAX = PATH_MAX + UNDER_INFO_MAX,
    QUOTED_COLUMNS = 40
};

/* Each set_ function returns NULL, or what it expected instead of the value. */

static const char *set_budget(struct options *options, const char *value)
{
    if (!text_to_quantity(value, size_units, &options->budget) || options->budget < BUDGET_MIN ||
        options->budget > PTRDIFF_MAX / 2)
        return "a size of at least 64KiB, such as 256MiB or 1.5GiB";
    return NULL;
}

static const char *set_max_age(struct options *options, const char *value)
{
    if (text_is(value, "never") || text_is(value, "off"))
        options->max_age_ns = MAX_AGE_NEVER;
    else if (!text_to_quantity(value, time_units, &options->max_age_ns))
        return "a time such as 500ms, 30s, 5m or 1h, or never";
    return NULL;
}

static const char *set_mpi(struct options *options, const char *value)
{
    for (options->mpi = MPI_MODE_EXACT; options->mpi <= MPI_MODE_OFF; options->mpi++)
        if (text_is(value, mpi_modes[options->mpi]))
            return NULL;
    return "exact, relaxed or off";
}

static const char *set_threads(struct options *options, const char *value)
{
    uint64_t threads = 0;
    if (!text_is(value, "auto") &&
        (!text_to_quantity(value, no_units, &threads) || threads < 1 || threads > THREADS_MAX))
        return "a number from 1 to 256, or auto";
    options->threads = (unsigned)threads;
    return NULL;
}

/* The program may change its directory before it ends. A % in the directory must stay one. */
static const char *set_report_path(char report[PATH_MAX], const char *path)
{
    char directory[PATH_MAX] = "";
    const char *base = directory, *home = getenv("HOME");
    if (strncmp(path, "~/", 2) == 0 && home && home[0] == '/') {
        base = home;
        path += 2;
    } else if (path[0] != '/' && !getcwd(directory, sizeof directory)) {
        return "an absolute path, as the current directory is gone";
    }
    size_t length = 0;
    for (; *base && length + 3 < PATH_MAX; base++) {
        if (*base == '%')
            report[length++] = '%';
        report[length++] = *base;
    }
    if (length > 0 && report[length - 1] != '/')
        report[length++] = '/';
    if (*base || length + strlen(path) >= PATH_MAX)
        return "a shorter path";
    memcpy(report + length, path, strlen(path) + 1);
    return NULL;
}

static const char *set_report(struct options *options, const char *value)
{
    memset(options->report, 0, sizeof options->report);
    if (!*value)
        return "a file name, stderr or none";
    if (text_is(value, "stderr"))
        memcpy(options->report, "stderr", sizeof "stderr");
    else if (!text_is(value, "none") && !text_is(value, "off"))
        return set_report_path(options->report, value);
    return NULL;
}

static const char *set_under_vol(struct options *options, const char *value)
{
    uint64_t number = 0;
    memset(options->under_name, 0, sizeof options->under_name);
    bool is_name = strspn(value, NAME_LETTERS) > 0 && value[0] != '-';
    if (is_name ? strlen(value) >= sizeof options->under_name
                : !text_to_quantity(value, no_units, &number) || number > CONNECTOR_VALUE_MAX)
        return "a connector's number, from 0 to 65535, or its name";
    if (is_name && !text_is(value, "native"))
        memcpy(options->under_name, value, strlen(value) + 1);
    options->under_vol = (int)number;
    return NULL;
}

static const char *set_under_info(struct options *options, const char *value)
{
    if (strlen(value) >= UNDER_INFO_MAX)
        return "fewer than 4096 bytes";
    strncpy(options->under_info, value, UNDER_INFO_MAX - 1);
    return NULL;
}

__attribute__((format(printf, 2, 3))) static bool fail(char *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error, OPTIONS_ERROR_MAX, format, arguments);
    va_end(arguments);
    size_t length = strlen(error);
    snprintf(error + length, OPTIONS_ERROR_MAX - length,
             " (valid options:" OPTION_LIST(NAME_OF) ")");
    return false;
}

static const struct option_kind {
    const char *name;
    const char *(*set)(struct options *options, const char *value);
} kinds[] = {
#define X(name, form, meaning) {#name, set_##name},
    OPTION_LIST(X)
#undef X
};

static const struct option_kind *find_option(const char *name, char *error)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (text_is(name, kinds[i].name))
            return &kinds[i];
    fail(error, "unknown option '%s'", text_printable(name, QUOTED_COLUMNS).text);
    return NULL;
}

bool options_set(struct options *options, const char *name, const char *value,
                 char error[OPTIONS_ERROR_MAX])
{
    const struct option_kind *kind = find_option(name, error);
    if (!kind)
        return false;
    const char *expected = kind->set(options, value);
    return !expected || fail(error, "bad value '%s' for %s: expected %s",
                             text_printable(value, QUOTED_COLUMNS).text, kind->name, expected);
}

/* The brace that closes the one before `text`, or NULL. */
static const char *closing_brace(const char *text)
{
    for (size_t depth = 0; *text; text++) {
        if (*text == '{')
            depth++;
        else if (*text == '}' && depth-- == 0)
            return text;
    }
    return NULL;
}

/* Within quotes, a doubled quote stands for one. */
static const char *closing_quote(const char *text, char quote)
{
    while ((text = strchr(text, quote)) && text[1] == quote)
        text += 2;
    return text;
}

/* A comma or a space ends a value only before the next `name=`: "64 MiB" and "a,b.json" are one. */
static const char *end_of_bare_value(const char *text)
{
    for (;;) {
        text += strcspn(text, ";," BLANKS);
        const char *next = text + strspn(text, "," BLANKS);
        const char *after_name = next + strspn(next, NAME_LETTERS);
        if (!*next || *next == ';' || after_name[strspn(after_name, BLANKS)] == '=')
            return text;
        text = next;
    }
}

/* Copies the value without its quotes or braces. Returns NULL, or what is wrong with it. */
static const char *scan_value(const char **text, char value[VALUE_MAX])
{
    const char *start = *text + strspn(*text, BLANKS), *end;
    char quote = '\0';
    if (*start == '{') {
        end = closing_brace(++start);
    } else if (*start == '"' || *start == '\'') {
        quote = *start++;
        end = closing_quote(start, quote);
    } else {
        end = end_of_bare_value(start);
    }
    if (!end)
        return quote ? "lacks its closing quote" : "lacks its closing brace";
    *text = quote || *end == '}' ? end + 1 : end;
    size_t length = 0;
    for (; start < end && length < VALUE_MAX - 1; start += *start == quote ? 2 : 1)
        value[length++] = *start;
    value[length] = '\0';
    return start < end ? "is too long" : NULL;
}

static bool parse_one(struct options *options, const char **text, char *error)
{
    char name[QUOTED_COLUMNS], value[VALUE_MAX];
    size_t length = strcspn(*text, "=;," BLANKS);
    snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name), *text);
    const struct option_kind *kind = find_option(name, error);
    if (!kind)
        return false;
    *text += length + strspn(*text + length, BLANKS);
    if (**text != '=')
        return fail(error, "%s needs = and a value", kind->name);
    ++*text;
    const char *fault = scan_value(text, value);
    if (fault)
        return fail(error, "the value of %s %s", kind->name, fault);
    return options_set(options, name, value, error);
}

bool options_apply(struct options *options, const char *text, char error[OPTIONS_ERROR_MAX])
{
    while (*(text += strspn(text, ";," BLANKS)))
        if (!parse_one(options, &text, error))
            return false;
    return true;
}

bool options_parse(struct options *options, const char *text, char error[OPTIONS_ERROR_MAX])
{
    memset(options, 0, sizeof *options);
    options->max_age_ns = DEFAULT_MAX_AGE_NS;
    return !text || options_apply(options, text, error);
}

static void format_text(FILE *out, const char *name, const char *value)
{
    if (!*value)
        return;
    if (!strpbrk(value, ";,{}\"'" BLANKS)) {
        fprintf(out, ";%s=%s", name, value);
        return;
    }
    fprintf(out, ";%s=\"", name);
    for (; *value; value++)
        fprintf(out, *value == '"' ? "\"%c" : "%c", *value);
    fputc('"', out);
}

char *options_format(const struct options *options)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (options->budget)
        fprintf(out, ";budget=%s", text_exact(options->budget, size_units).text);
    if (options->max_age_ns == MAX_AGE_NEVER)
        fputs(";max_age=never", out);
    else if (options->max_age_ns != DEFAULT_MAX_AGE_NS)
        fprintf(out, ";max_age=%s", text_exact(options->max_age_ns, time_units).text);
    if (options->mpi != MPI_MODE_EXACT)
        fprintf(out, ";mpi=%s", mpi_modes[options->mpi]);
    if (options->threads)
        fprintf(out, ";threads=%u", options->threads);
    format_text(out, "report", options->report);
    if (options->under_vol)
        fprintf(out, ";under_vol=%d", options->under_vol);
    format_text(out, "under_vol", options->under_name);
    format_text(out, "under_info", options->under_info);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed || !text) {
        free(text);
        return NULL;
    }
    return size > 0 ? memmove(text, text + 1, size) : text;
}

static unsigned default_threads(void)
{
    cpu_set_t cpus;
    /* It fails only where the machine has more CPUs than the set holds. */
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) > DEFAULT_THREADS_MAX)
        return DEFAULT_THREADS_MAX;
    return (unsigned)CPU_COUNT(&cpus);
}

void options_resolve(struct options *options, bool shared)
{
    if (!options->budget)
        options->budget = shared ? DEFAULT_SHARED_BUDGET : DEFAULT_BUDGET;
    if (!options->threads)
        options->threads = shared ? 1 : default_threads();
}
