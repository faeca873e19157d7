/* A connector that measures the time above the VOL. It is the native connector, except that it
 * discards dataset writes and times the calls that a perfect writer would make once or never.
 * The runner takes that time, printed at exit, off the program's.
 *
 * Queries and attribute calls are not timed: any connector has to answer them. Neither are reads,
 * unless METER_KEEP_WRITES says that the program reads what it wrote. */
#include <H5PLextern.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const H5VL_class_t *native;
static H5VL_class_t meter;
static int64_t nanoseconds_below, clock_reads;
static int depth;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

#define TIMED(result, group, call, parameters, ...)                                                \
    static result group##_##call parameters                                                        \
    {                                                                                              \
        if (depth++ == 0)                                                                          \
            nanoseconds_below -= now();                                                            \
        result value = native->group##_cls.call(__VA_ARGS__);                                      \
        if (--depth == 0) {                                                                        \
            nanoseconds_below += now();                                                            \
            clock_reads++;                                                                         \
        }                                                                                          \
        return value;                                                                              \
    }

#define LOCATION void *parent, const H5VL_loc_params_t *where
#define TAIL hid_t dxpl, void **request
#define TRANSFER size_t count, void *sets[], hid_t types[], hid_t memory[], hid_t file[], hid_t dxpl

// clang-format off
TIMED(void *, file, create, (const char *name, unsigned flags, hid_t fcpl, hid_t fapl, TAIL),
      name, flags, fcpl, fapl, dxpl, request)
TIMED(herr_t, file, specific, (void *file, H5VL_file_specific_args_t *args, TAIL),
      file, args, dxpl, request)
TIMED(herr_t, file, close, (void *file, TAIL), file, dxpl, request)
TIMED(void *, group, create, (LOCATION, const char *name, hid_t lcpl, hid_t gcpl, hid_t gapl, TAIL),
      parent, where, name, lcpl, gcpl, gapl, dxpl, request)
TIMED(void *, group, open, (LOCATION, const char *name, hid_t gapl, TAIL),
      parent, where, name, gapl, dxpl, request)
TIMED(herr_t, group, close, (void *group, TAIL), group, dxpl, request)
TIMED(void *, object, open, (LOCATION, H5I_type_t *type, TAIL), parent, where, type, dxpl, request)
TIMED(void *, dataset, create,
      (LOCATION, const char *name, hid_t lcpl, hid_t type, hid_t space, hid_t dcpl, hid_t dapl, TAIL),
      parent, where, name, lcpl, type, space, dcpl, dapl, dxpl, request)
TIMED(void *, dataset, open, (LOCATION, const char *name, hid_t dapl, TAIL),
      parent, where, name, dapl, dxpl, request)
TIMED(herr_t, dataset, specific, (void *dataset, H5VL_dataset_specific_args_t *args, TAIL),
      dataset, args, dxpl, request)
TIMED(herr_t, dataset, close, (void *dataset, TAIL), dataset, dxpl, request)
TIMED(herr_t, dataset, read, (TRANSFER, void *buffers[], void **request),
      count, sets, types, memory, file, dxpl, buffers, request)
TIMED(herr_t, dataset, write, (TRANSFER, const void *buffers[], void **request),
      count, sets, types, memory, file, dxpl, buffers, request)
// clang-format on

static herr_t discard(TRANSFER, const void *buffers[], void **request)
{
    (void)count, (void)sets, (void)types, (void)memory, (void)file, (void)dxpl;
    (void)buffers, (void)request;
    return 0;
}

/* Of each timed call's two clock reads, one falls outside the time measured. */
__attribute__((destructor)) static void print_time_below(void)
{
    const int samples = 1000;
    int64_t start = now(), end = start;
    for (int i = 0; i < samples; i++)
        end = now();
    int64_t overhead = clock_reads * (end - start) / samples;
    if (clock_reads)
        printf("below=%.6f\n", 1e-9 * (double)(nanoseconds_below + overhead));
}

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_VOL;
}

const void *H5PLget_plugin_info(void)
{
    /* The native connector ignores the object, but the library wants one. */
    if (H5VLintrospect_get_conn_cls(&meter, H5VL_NATIVE, H5VL_GET_CONN_LVL_CURR, &native) < 0)
        return NULL;
    meter = *native;
    meter.name = "meter";
    meter.value = 472;
    meter.terminate = NULL;
    meter.file_cls.create = file_create;
    meter.file_cls.specific = file_specific;
    meter.file_cls.close = file_close;
    meter.group_cls.create = group_create;
    meter.group_cls.open = group_open;
    meter.group_cls.close = group_close;
    meter.object_cls.open = object_open;
    meter.dataset_cls.create = dataset_create;
    meter.dataset_cls.open = dataset_open;
    meter.dataset_cls.specific = dataset_specific;
    meter.dataset_cls.close = dataset_close;
    meter.dataset_cls.write = discard;
    if (getenv("METER_KEEP_WRITES")) {
        meter.dataset_cls.read = dataset_read;
        meter.dataset_cls.write = dataset_write;
    }
    return &meter;
}
