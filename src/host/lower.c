#include "host/lower.h"

#include "base/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUILT_IN_PASSTHROUGH = 1
};

bool call_is_fresh;
static struct lower native;

/* A connector stays registered between files, since starting one may be slow. The entries are never
 * freed, since HDF5's plugin cache keeps the pointer to a name that it was asked for. */
static struct registration {
    struct registration *next;
    hid_t id;
    int value;
    char name[];
} * registrations;

static struct registration *registration_for(const struct options *options)
{
    struct registration *known = registrations;
    for (; known; known = known->next)
        if (known->value == options->under_vol && strcmp(known->name, options->under_name) == 0)
            return known;
    size_t name_size = strlen(options->under_name) + 1;
    if (!(known = malloc(sizeof *known + name_size)))
        return NULL;
    *known = (struct registration){registrations, H5I_INVALID_HID, options->under_vol};
    memcpy(known->name, options->under_name, name_size);
    return registrations = known;
}

static hid_t connector_id(const struct options *options)
{
    struct registration *known = registration_for(options);
    if (!known)
        return FAIL(bad_value, "out of memory");
    if (known->id >= 0)
        return known->id;

    struct quiet quiet = quiet_begin();
    /* HDF5 1.14 registers its own passthrough only when it is first named. */
    if (h5.H5VL_pass_through_register &&
        (known->value == BUILT_IN_PASSTHROUGH || strcmp(known->name, "pass_through") == 0))
        h5.H5VL_pass_through_register();
    known->id = *known->name ? h5.H5VLregister_connector_by_name(known->name, H5P_DEFAULT)
                             : h5.H5VLregister_connector_by_value(known->value, H5P_DEFAULT);
    quiet_end(quiet);
    if (known->id >= 0)
        return known->id;
    return *known->name ? FAIL(bad_value, "under_vol=%s is not in HDF5_PLUGIN_PATH", known->name)
                        : FAIL(bad_value, "under_vol=%d is not in HDF5_PLUGIN_PATH", known->value);
}

static int value_of(hid_t id)
{
    H5VL_class_value_t value = H5_VOL_INVALID;
    h5.H5VLget_value(id, &value);
    return value;
}

static herr_t parse_info(const struct options *options, hid_t id, void **info)
{
    const char *text = options->under_info;
    *info = NULL;
    /* HDF5's passthrough crashes without an info. */
    if (!*text && value_of(id) == BUILT_IN_PASSTHROUGH)
        text = "under_vol=0;under_info={}";
    if (*text && h5.H5VLconnector_str_to_info(text, id, info) < 0)
        return FAIL(bad_value, "the connector below refused under_info={%s}", text);
    return 0;
}

static void free_info(hid_t id, void *info)
{
    if (!info)
        return;
    KEEPING_ERRORS(h5.H5VLfree_connector_info(id, info));
}

/* Passthroughs crash when they are asked without an info. Left to themselves they use native. */
static herr_t capabilities(hid_t id, const void *info, uint64_t *flags)
{
    static const struct options defaults;
    return h5.H5VLintrospect_get_cap_flags(info, info ? id : connector_id(&defaults), flags);
}

/* The number of the next connector down, which by custom follows this key in a connector's info. */
static int next_value(const char **info)
{
    static const char key[] = "under_vol=";
    const char *found = strstr(*info, key);
    return found ? (int)strtol(*info = found + strlen(key), NULL, 10) : H5_VOL_NATIVE;
}

static bool only_passes_to_native(const struct options *options, hid_t id)
{
    int value = value_of(id);
    for (const char *info = options->under_info; value == BUILT_IN_PASSTHROUGH;)
        value = next_value(&info);
    return value == H5_VOL_NATIVE;
}

static bool names_native(const struct options *options)
{
    return options->under_vol == H5_VOL_NATIVE && !*options->under_name;
}

uint64_t lower_stack(const struct options *options)
{
    if (names_native(options))
        return 0;
    int value;
    QUIETLY(value = value_of(connector_id(options)));
    uint64_t stack = 0;
    for (const char *info = options->under_info; value != H5_VOL_NATIVE; value = next_value(&info))
        stack = hash_bytes(stack, &value, sizeof value);
    return stack;
}

bool lower_is_same(const struct lower *one, const struct lower *other)
{
    if (one->stack != other->stack)
        FAIL(bad_value, "the objects' files have different connectors below them (under_vol)");
    return one->stack == other->stack;
}

hid_t lower_fapl(const struct options *options, hid_t fapl, struct lower *lower)
{
    void *info;
    hid_t id = connector_id(options);
    if (id < 0 || parse_info(options, id, &info) < 0)
        return H5I_INVALID_HID;

    uint64_t flags = 0;
    KEEPING_ERRORS(capabilities(id, info, &flags));
    *lower = (struct lower){.id = id,
                            .stack = lower_stack(options),
                            .native = only_passes_to_native(options, id),
                            .has_tokens = flags & H5VL_CAP_FLAG_OBJECT_MORE};

    hid_t copy = h5.H5Pcopy(fapl);
    if (copy >= 0 && h5.H5Pset_vol(copy, id, info) < 0) {
        h5.H5Pclose(copy);
        copy = FAIL(bad_value, "cannot select the connector below");
    }
    free_info(id, info);
    return copy;
}

static herr_t meet(struct lower *lower, void *file)
{
    if (h5.H5VLintrospect_get_conn_cls(file, lower->id, H5VL_GET_CONN_LVL_CURR, &lower->class) < 0)
        return -1;
    if (!lower->class || lower->class->value != value_of(lower->id))
        return FAIL(bad_value, "the connector below does not give its own class");

    /* Connectors with formats of their own relay native's answers to the queries as theirs. Only
     * what a class declares for itself can be believed. */
    lower->native |=
        lower->class->cap_flags & H5VL_CAP_FLAG_NATIVE_FILES && lower->class->dataset_cls.read;
    uint64_t flags = 0;
    QUIETLY(lower->takes_chunks = lower->native && h5.tested &&
                                  LOWER(lower, introspect_cls.opt_query, file, H5VL_SUBCLS_DATASET,
                                        H5VL_NATIVE_DATASET_CHUNK_WRITE, &flags) >= 0 &&
                                  flags & H5VL_OPT_QUERY_SUPPORTED);
    return 0;
}

static void *open_native(const struct options *options, const struct file_open_args *opening,
                         struct lower *lower)
{
    if (!native.class) {
        struct lower found = {.id = connector_id(options), .native = true, .has_tokens = true};
        /* Native answers these without looking at the object. */
        if (found.id < 0 || meet(&found, &found) < 0)
            return NULL;
        native = found;
    }
    *lower = native;
    if (opening->fcpl < 0)
        return LOWER_OBJECT(lower, file_cls.open, opening->name, opening->flags, opening->fapl,
                            opening->dxpl, NULL);
    return LOWER_OBJECT(lower, file_cls.create, opening->name, opening->flags, opening->fcpl,
                        opening->fapl, opening->dxpl, NULL);
}

void *lower_open(const struct options *options, const struct file_open_args *opening,
                 struct lower *lower)
{
    /* Native ignores the connector in the list, and copying one is a fifth of opening a file. */
    if (names_native(options))
        return open_native(options, opening, lower);

    hid_t fapl = lower_fapl(options, opening->fapl, lower);
    if (fapl < 0)
        return NULL;
    struct printer printer = errors_mute();
    void *file = opening->fcpl < 0
                     ? h5.H5VLfile_open(opening->name, opening->flags, fapl, opening->dxpl, NULL)
                     : h5.H5VLfile_create(opening->name, opening->flags, opening->fcpl, fapl,
                                          opening->dxpl, NULL);
    errors_unmute(printer);
    close_keeping_errors(h5.H5Pclose, fapl);
    if (!file || meet(lower, file) >= 0)
        return file;
    KEEPING_ERRORS(h5.H5VLfile_close(file, lower->id, opening->dxpl, NULL));
    return NULL;
}

herr_t lower_capabilities(const struct options *options, uint64_t *flags)
{
    void *info;
    hid_t id = connector_id(options);
    if (id < 0 || parse_info(options, id, &info) < 0)
        return -1;
    herr_t status = capabilities(id, info, flags);
    free_info(id, info);
    return status;
}

void lower_release_all(bool closing)
{
    native.class = NULL;
    for (struct registration *known = registrations; known; known = known->next) {
        hid_t id = known->id;
        known->id = H5I_INVALID_HID;
        if (id >= 0 && !closing)
            QUIETLY(h5.H5VLclose(id));
    }
}
