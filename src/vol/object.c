#include "base/memory.h"
#include "defer/dataset.h"
#include "mpi/shared.h"
#include "vol/barrier.h"
#include "vol/callbacks.h"
#include "vol/open.h"

static void *open_below(const struct opening *opening, H5I_type_t *type)
{
    const struct handle *parent = opening->parent;
    return BELOW_OBJECT(lower_of(parent), object_cls.open, parent->below, opening->where, type,
                        opening->dxpl, NULL);
}

static void *object_open(void *object, const H5VL_loc_params_t *where, H5I_type_t *type, hid_t dxpl,
                         void **request)
{
    /* A link access list may send a name elsewhere. */
    bool named = where->type == H5VL_OBJECT_BY_NAME &&
                 where->loc_data.loc_by_name.lapl_id == *h5.default_lapl;
    struct opening opening = {object, where, named ? where->loc_data.loc_by_name.name : NULL,
                              *h5.default_dapl, dxpl};
    struct handle *handle = open_child(&opening, open_below);
    if (handle)
        *type = handle->type;
    return handle;
}

static herr_t object_copy(void *source, const H5VL_loc_params_t *from, const char *from_name,
                          void *target, const H5VL_loc_params_t *to, const char *to_name,
                          hid_t ocpypl, hid_t lcpl, hid_t dxpl, void **request)
{
    struct handle *handle = source, *other = target;
    if (!lower_is_same(lower_of(handle), lower_of(other)) || !shared_before_copy(handle, other))
        return -1;
    return GUARDED(handle, OBJECT_COPY, 0, object_cls.copy, handle->below, from, from_name,
                   other->below, to, to_name, ocpypl, lcpl, dxpl, NULL);
}

static herr_t object_get(void *object, const H5VL_loc_params_t *where, H5VL_object_get_args_t *args,
                         hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, OBJECT_GET, 0, object_cls.get, handle->below, where, args, dxpl, NULL);
}

static herr_t object_specific(void *object, const H5VL_loc_params_t *where,
                              H5VL_object_specific_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, OBJECT_SPECIFIC, args->op_type, object_cls.specific, handle->below,
                   where, args, dxpl, NULL);
}

static herr_t own_operation(struct file *file, const struct own_operation *operation)
{
    if (!operation->counter) {
        barrier_file(file, DRAIN_REQUEST);
        return file->failed ? file_raise(file) : 0;
    }
    struct counters sum = file->counters;
    LIST_EACH (link, &file->datasets)
        counters_merge(&sum, &OWNER(link, struct dataset, in_file)->counters);
    sum.peak_memory = memory_peak();
    if (!counters_lookup(&sum, operation->counter, operation->value))
        return FAIL(bad_value, "there is no counter named '%s'", operation->counter);
    return 0;
}

static herr_t object_optional(void *object, const H5VL_loc_params_t *where,
                              H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    if (args->op_type == OWN_OPERATION && handle->origin->file)
        return own_operation(handle->dataset ? handle->dataset->file : handle->origin->file,
                             args->args);
    if (args->op_type == H5VL_NATIVE_OBJECT_DISABLE_MDC_FLUSHES && handle->dataset)
        handle->dataset->corked = true;
    return GUARDED(handle, OBJECT_OPTIONAL, args->op_type, object_cls.optional, handle->below,
                   where, args, dxpl, NULL);
}

herr_t generic_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, UNKNOWN_OPTIONAL, args->op_type, optional, handle->below, args, dxpl,
                   NULL);
}

const H5VL_object_class_t object_callbacks = {
    .open = object_open,
    .copy = object_copy,
    .get = object_get,
    .specific = object_specific,
    .optional = object_optional,
};
