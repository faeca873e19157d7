#include "base/memory.h"
#include "mpi/shared.h"
#include "object/dataset.h"
#include "vol/forward.h"

static herr_t object_copy(void *source, const H5VL_loc_params_t *from, const char *from_name,
                          void *target, const H5VL_loc_params_t *to, const char *to_name,
                          hid_t ocpypl, hid_t lcpl, hid_t dxpl, void **request)
{
    struct handle *handle = source, *other = target;
    if (!lower_is_same(lower_of(handle), lower_of(other)) || !shared_before_copy(handle, other))
        return -1;
    return GUARDED(handle, OBJECT_COPY, 0, object_cls.copy, handle->below, from, from_name,
                   other->below, to, to_name, ocpypl, lcpl);
}

FORWARDS(object_get, object_cls.get, METADATA_ONLY, 0, (LOCATION, H5VL_object_get_args_t *args),
         where, args)
FORWARDS(object_specific, object_cls.specific, OBJECT_SPECIFIC, args->op_type,
         (LOCATION, H5VL_object_specific_args_t *args), where, args)
FORWARDS(any_optional, optional, UNKNOWN_OPTIONAL, args->op_type, (H5VL_optional_args_t * args),
         args)

static herr_t own_operation(struct file *file, const struct own_operation *operation)
{
    if (!operation->counter) {
        barrier_file(file, true, DRAIN_REQUEST);
        return file->failure ? file_raise(file) : 0;
    }
    struct counters sum = file->counters;
    EACH_DATASET (dataset, &file->datasets, in_file)
        counters_merge(&sum, &dataset->counters);
    sum.peak_memory = memory_peak();
    if (!counters_lookup(&sum, operation->counter, operation->value))
        return FAIL(bad_value, "there is no counter named '%s'", operation->counter);
    return 0;
}

static herr_t object_optional(void *object, LOCATION, H5VL_optional_args_t *args, hid_t dxpl,
                              void **request)
{
    struct handle *handle = object;
    if (args->op_type == OWN_OPERATION && handle->file)
        return own_operation(handle->file, args->args);
    if (args->op_type == H5VL_NATIVE_OBJECT_DISABLE_MDC_FLUSHES && handle->dataset)
        handle->dataset->restrictions |= NO_HOLDING;
    return GUARDED(handle, OBJECT_OPTIONAL, args->op_type, object_cls.optional, handle->below,
                   where, args);
}

herr_t (*const generic_optional)(void *, H5VL_optional_args_t *, hid_t, void **) = any_optional;

const H5VL_object_class_t object_callbacks = {object_open, object_copy, object_get, object_specific,
                                              object_optional};
