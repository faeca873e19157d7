#include "host/errors.h"
#include "report/destination.h"
#include "vol/callbacks.h"

#include <stdlib.h>
#include <string.h>

/* The options in a file access list. It never changes, so a copy is another reference. */
struct info {
    size_t references;
    struct options options;
    char error[OPTIONS_ERROR_MAX]; /* what is wrong with HDF5_VOL_CONNECTOR, if anything */
};

const struct options *info_options(const void *opaque)
{
    const struct info *info = opaque;
    static struct info defaults;
    if (!info && !defaults.references++)
        options_parse(&defaults.options, NULL, defaults.error);
    if (info && *info->error) {
        FAIL(bad_value, "%s", info->error);
        return NULL;
    }
    return &(info ? info : &defaults)->options;
}

static void *info_copy(const void *info)
{
    ((struct info *)info)->references++;
    return (void *)info;
}

static herr_t info_compare(int *order, const void *a, const void *b)
{
    const struct info *first = a, *second = b;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison, cert-exp42-c, cert-flp37-c) */
    *order = memcmp(&first->options, &second->options, sizeof first->options);
    return 0;
}

static herr_t info_free(void *info)
{
    if (--((struct info *)info)->references == 0)
        free(info);
    return 0;
}

static herr_t info_to_text(const void *info, char **text)
{
    char *formatted = options_format(&((const struct info *)info)->options);
    *text = formatted ? h5.H5allocate_memory(strlen(formatted) + 1, false) : NULL;
    if (*text)
        memcpy(*text, formatted, strlen(formatted) + 1);
    free(formatted);
    return *text ? 0 : FAIL(bad_value, "out of memory");
}

static bool is_from_environment(const char *text)
{
    const char *selection = getenv("HDF5_VOL_CONNECTOR");
    return selection && strstr(selection, text);
}

static herr_t info_from_text(const char *text, void **result)
{
    struct info *info = calloc(1, sizeof *info);
    if (!info)
        return FAIL(bad_value, "out of memory");
    info->references = 1;
    if (options_parse(&info->options, text, info->error)) {
        destination_for(&info->options);
    } else if (is_from_environment(text)) {
        /* HDF5 is starting. If that fails it crashes, or runs on without us: fail each open. */
        errors_print("%s", info->error);
    } else {
        FAIL(bad_value, "%s", info->error);
        free(info);
        return -1;
    }
    *result = info;
    return 0;
}

const H5VL_info_class_t info_callbacks = {
    .size = sizeof(struct info),
    .copy = info_copy,
    .cmp = info_compare,
    .free = info_free,
    .to_str = info_to_text,
    .from_str = info_from_text,
};
