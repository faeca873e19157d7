#include "vol/callbacks.h"
#include "vol/child.h"

static void *attribute_create(void *object, const H5VL_loc_params_t *where, const char *name,
                              hid_t type, hid_t space, hid_t acpl, hid_t aapl, hid_t dxpl,
                              void **request)
{
    struct handle *handle = object;
    return CHILD(handle, H5I_ATTR, attr_cls.create, where, name, type, space, acpl, aapl, dxpl,
                 NULL);
}

static void *attribute_open(void *object, const H5VL_loc_params_t *where, const char *name,
                            hid_t aapl, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CHILD(handle, H5I_ATTR, attr_cls.open, where, name, aapl, dxpl, NULL);
}

static herr_t attribute_read(void *object, hid_t type, void *buffer, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, ATTRIBUTE_ANY, 0, attr_cls.read, handle->below, type, buffer, dxpl,
                   NULL);
}

static herr_t attribute_write(void *object, hid_t type, const void *buffer, hid_t dxpl,
                              void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, ATTRIBUTE_ANY, 0, attr_cls.write, handle->below, type, buffer, dxpl,
                   NULL);
}

static herr_t attribute_get(void *object, H5VL_attr_get_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, ATTRIBUTE_ANY, 0, attr_cls.get, handle->below, args, dxpl, NULL);
}

static herr_t attribute_specific(void *object, const H5VL_loc_params_t *where,
                                 H5VL_attr_specific_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, ATTRIBUTE_ANY, 0, attr_cls.specific, handle->below, where, args, dxpl,
                   NULL);
}

static herr_t attribute_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl,
                                 void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, ATTRIBUTE_OPTIONAL, args->op_type, attr_cls.optional, handle->below,
                   args, dxpl, NULL);
}

static herr_t attribute_close(void *object, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CLOSE(handle, attr_cls.close, dxpl);
}

const H5VL_attr_class_t attribute_callbacks = {
    .create = attribute_create,
    .open = attribute_open,
    .read = attribute_read,
    .write = attribute_write,
    .get = attribute_get,
    .specific = attribute_specific,
    .optional = attribute_optional,
    .close = attribute_close,
};
