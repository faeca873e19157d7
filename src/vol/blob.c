/* HDF5 calls these in the middle of a conversion, where nothing may be drained. */
#include "defer/handle.h"
#include "vol/callbacks.h"

static herr_t blob_put(void *object, const void *buffer, size_t size, void *id, void *context)
{
    struct handle *handle = object;
    return BELOW(lower_of(handle), blob_cls.put, handle->below, buffer, size, id, context);
}

static herr_t blob_get(void *object, const void *id, void *buffer, size_t size, void *context)
{
    struct handle *handle = object;
    return BELOW(lower_of(handle), blob_cls.get, handle->below, id, buffer, size, context);
}

static herr_t blob_specific(void *object, void *id, H5VL_blob_specific_args_t *args)
{
    struct handle *handle = object;
    return BELOW(lower_of(handle), blob_cls.specific, handle->below, id, args);
}

static herr_t blob_optional(void *object, void *id, H5VL_optional_args_t *args)
{
    struct handle *handle = object;
    return BELOW(lower_of(handle), blob_cls.optional, handle->below, id, args);
}

const H5VL_blob_class_t blob_callbacks = {
    .put = blob_put,
    .get = blob_get,
    .specific = blob_specific,
    .optional = blob_optional,
};
