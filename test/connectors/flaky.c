/* Objects are native's own, unwrapped, so that a callback is a guard and one call. */
#include "flaky.h"

#include <H5PLextern.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    bool no_tokens, no_multi, no_optional, no_reads, not_native;
};

struct flaky flaky;
static struct settings settings;
static hid_t native;
static const H5VL_class_t flaky_class;

static bool complain(const char *call, const char *message)
{
    H5Epush2(H5E_DEFAULT, __FILE__, call, __LINE__, H5E_ERR_CLS, H5E_IO, H5E_WRITEERROR, "%s",
             message);
    return true;
}

static bool fails(const char *call, bool missing)
{
    if (missing) {
        flaky.refused++;
        return complain(call, "not supported");
    }
    if (!trigger_fires(&flaky.trigger))
        return false;
    if (!flaky.failed)
        flaky.failed = call;
    return complain(call, FLAKY_MESSAGE);
}

typedef const H5VL_loc_params_t *location;

#define LIST(...) __VA_ARGS__
#define FORWARD(type, failure, name, missing, parameters, ...)                                     \
    static type name(LIST parameters, hid_t dxpl, void **request)                                  \
    {                                                                                              \
        return fails(#name, missing) ? (failure) : H5VL##name(__VA_ARGS__, dxpl, request);         \
    }
#define OPENS(name, parameters, ...)                                                               \
    FORWARD(void *, NULL, name, false, (void *object, location at, LIST parameters), object, at,   \
            native, __VA_ARGS__)
#define ACTS(name, missing)                                                                        \
    FORWARD(herr_t, -1, name, missing, (void *object, H5VL_##name##_args_t *args), object, native, \
            args)
#define ACTS_AT(name, missing)                                                                     \
    FORWARD(herr_t, -1, name, missing, (void *object, location at, H5VL_##name##_args_t *args),    \
            object, at, native, args)
/* These closes do no I/O, and HDF5 itself leaks if they fail. */
#define CLOSES(name)                                                                               \
    static herr_t name(void *object, hid_t dxpl, void **request)                                   \
    {                                                                                              \
        return H5VL##name(object, native, dxpl, request);                                          \
    }

OPENS(attr_create, (const char *name, hid_t type, hid_t space, hid_t acpl, hid_t aapl), name, type,
      space, acpl, aapl)
OPENS(attr_open, (const char *name, hid_t aapl), name, aapl)
OPENS(dataset_create,
      (const char *name, hid_t lcpl, hid_t type, hid_t space, hid_t dcpl, hid_t dapl), name, lcpl,
      type, space, dcpl, dapl)
OPENS(dataset_open, (const char *name, hid_t dapl), name, dapl)
OPENS(group_create, (const char *name, hid_t lcpl, hid_t gcpl, hid_t gapl), name, lcpl, gcpl, gapl)
OPENS(group_open, (const char *name, hid_t gapl), name, gapl)
OPENS(object_open, (H5I_type_t * type), type)
FORWARD(herr_t, -1, attr_read, false, (void *attr, hid_t type, void *data), attr, native, type,
        data)
FORWARD(herr_t, -1, attr_write, false, (void *attr, hid_t type, const void *data), attr, native,
        type, data)
FORWARD(herr_t, -1, file_close, false, (void *file), file, native)
/* Native cannot work without the post-open call. */
FORWARD(herr_t, -1, file_optional,
        settings.no_optional && args->op_type != H5VL_NATIVE_FILE_POST_OPEN,
        (void *file, H5VL_optional_args_t *args), file, native, args)
FORWARD(herr_t, -1, object_optional, settings.no_optional,
        (void *object, location at, H5VL_optional_args_t *args), object, at, native, args)
ACTS(attr_get, false)
ACTS(dataset_get, false)
ACTS(dataset_specific, false)
ACTS(file_get, false)
ACTS(file_specific, false)
ACTS(group_get, false)
ACTS(group_specific, false)
ACTS_AT(attr_specific, false)
ACTS_AT(link_get, false)
ACTS_AT(link_specific, false)
ACTS_AT(object_get, settings.no_tokens && args->op_type == H5VL_OBJECT_GET_INFO)
ACTS_AT(object_specific, settings.no_tokens && args->op_type == H5VL_OBJECT_LOOKUP)
CLOSES(attr_close)
CLOSES(group_close)

static bool is_bad(void *dataset)
{
    const char *bad = getenv("FLAKY_DATASET");
    char name[64] = "";
    size_t length = 0;
    H5VL_loc_params_t self = {.obj_type = H5I_DATASET, .type = H5VL_OBJECT_BY_SELF};
    H5VL_object_get_args_t args = {H5VL_OBJECT_GET_NAME,
                                   {.get_name = {sizeof name, name, &length}}};
    return bad &&
           H5VLobject_get(dataset, &self, native, &args, H5P_DATASET_XFER_DEFAULT, NULL) >= 0 &&
           strcmp(name, bad) == 0 && complain("write", FLAKY_MESSAGE);
}

static herr_t dataset_read(size_t count, void *datasets[], hid_t types[], hid_t memory[],
                           hid_t file[], hid_t dxpl, void *data[], void **request)
{
    if (fails(__func__, settings.no_reads))
        return -1;
    return H5VLdataset_read(count, datasets, native, types, memory, file, dxpl, data, request);
}

/* As in native, the entries ahead of a failing one are written. */
static herr_t dataset_write(size_t count, void *datasets[], hid_t types[], hid_t memory[],
                            hid_t file[], hid_t dxpl, const void *data[], void **request)
{
    if (fails(__func__, settings.no_multi && count > 1))
        return -1;
    size_t good = 0;
    while (good < count && !is_bad(datasets[good]))
        good++;
    flaky.writes += (long)good;
    if (good &&
        H5VLdataset_write(good, datasets, native, types, memory, file, dxpl, data, request) < 0)
        return -1;
    return good == count ? 0 : -1;
}

static herr_t dataset_optional(void *dataset, H5VL_optional_args_t *args, hid_t dxpl,
                               void **request)
{
    bool writes = args->op_type == H5VL_NATIVE_DATASET_CHUNK_WRITE;
    if (fails(__func__, settings.no_optional) || (writes && is_bad(dataset)))
        return -1;
    flaky.writes += writes;
    return H5VLdataset_optional(dataset, native, args, dxpl, request);
}

/* As in native, a dataset is gone even if closing it fails. */
static herr_t dataset_close(void *dataset, hid_t dxpl, void **request)
{
    herr_t status = H5VLdataset_close(dataset, native, dxpl, request);
    return fails(__func__, false) ? -1 : status;
}

static void *reach_file(bool create, const char *name, unsigned flags, hid_t fcpl, hid_t fapl,
                        hid_t dxpl)
{
    void *info = NULL;
    H5Pget_vol_info(fapl, &info);
    settings = info ? *(struct settings *)info : (struct settings){0};
    free(info);
    if (fails(create ? "file_create" : "file_open", false))
        return NULL;
    hid_t below = H5Pcopy(fapl);
    H5Pset_vol(below, native, NULL);
    void *file = create ? H5VLfile_create(name, flags, fcpl, below, dxpl, NULL)
                        : H5VLfile_open(name, flags, below, dxpl, NULL);
    hid_t errors = H5Eget_current_stack();
    H5Pclose(below);
    H5Eset_current_stack(errors);
    return file;
}

static void *file_create(const char *name, unsigned flags, hid_t fcpl, hid_t fapl, hid_t dxpl,
                         void **request)
{
    (void)request;
    return reach_file(true, name, flags, fcpl, fapl, dxpl);
}

static void *file_open(const char *name, unsigned flags, hid_t fapl, hid_t dxpl, void **request)
{
    (void)request;
    return reach_file(false, name, flags, H5P_DEFAULT, fapl, dxpl);
}

static herr_t get_cap_flags(const void *info, uint64_t *flags)
{
    const struct settings *asked = info ? info : &settings;
    herr_t status = H5VLintrospect_get_cap_flags(NULL, native, flags);
    if (asked->no_tokens)
        *flags &= ~(uint64_t)H5VL_CAP_FLAG_OBJECT_MORE;
    if (asked->not_native)
        *flags &= ~(uint64_t)H5VL_CAP_FLAG_NATIVE_FILES;
    return status;
}

static herr_t get_conn_cls(void *object, H5VL_get_conn_lvl_t level, const H5VL_class_t **class)
{
    static H5VL_class_t truthful;
    if (level == H5VL_GET_CONN_LVL_TERM && !settings.not_native)
        return H5VLintrospect_get_conn_cls(object, native, level, class);
    truthful = flaky_class;
    if (settings.no_reads)
        truthful.dataset_cls.read = NULL;
    *class = &truthful;
    return get_cap_flags(NULL, &truthful.cap_flags);
}

static herr_t opt_query(void *object, H5VL_subclass_t subclass, int operation, uint64_t *flags)
{
    *flags = 0;
    if (settings.no_optional &&
        !(subclass == H5VL_SUBCLS_FILE && operation == H5VL_NATIVE_FILE_POST_OPEN))
        return 0;
    return H5VLintrospect_opt_query(object, native, subclass, operation, flags);
}

static herr_t from_str(const char *text, void **info)
{
    struct settings *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return -1;
    parsed->no_tokens = strstr(text, "no_tokens");
    parsed->no_multi = strstr(text, "no_multi");
    parsed->no_optional = strstr(text, "no_optional");
    parsed->no_reads = strstr(text, "no_reads");
    parsed->not_native = strstr(text, "not_native");
    *info = parsed;
    return 0;
}

static herr_t initialize(hid_t vipl)
{
    (void)vipl;
    native = H5VL_NATIVE;
    return 0;
}

static const H5VL_class_t flaky_class = {
    .version = H5VL_VERSION,
    .value = FLAKY_VALUE,
    .name = "flaky",
    .initialize = initialize,
    .info_cls = {.size = sizeof(struct settings), .from_str = from_str},
    .attr_cls = {attr_create, attr_open, attr_read, attr_write, attr_get, attr_specific, NULL,
                 attr_close},
    .dataset_cls = {dataset_create, dataset_open, dataset_read, dataset_write, dataset_get,
                    dataset_specific, dataset_optional, dataset_close},
    .file_cls = {file_create, file_open, file_get, file_specific, file_optional, file_close},
    .group_cls = {group_create, group_open, group_get, group_specific, NULL, group_close},
    .link_cls = {.get = link_get, .specific = link_specific},
    .object_cls = {object_open, NULL, object_get, object_specific, object_optional},
    .introspect_cls = {get_conn_cls, get_cap_flags, opt_query},
};

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_VOL;
}

const void *H5PLget_plugin_info(void)
{
    return &flaky_class;
}
