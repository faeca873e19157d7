#include "vol/callbacks.h"
#include "vol/child.h"

static void *datatype_commit(void *object, const H5VL_loc_params_t *where, const char *name,
                             hid_t type, hid_t lcpl, hid_t tcpl, hid_t tapl, hid_t dxpl,
                             void **request)
{
    struct handle *handle = object;
    return CHILD(handle, H5I_DATATYPE, datatype_cls.commit, where, name, type, lcpl, tcpl, tapl,
                 dxpl, NULL);
}

static void *datatype_open(void *object, const H5VL_loc_params_t *where, const char *name,
                           hid_t tapl, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CHILD(handle, H5I_DATATYPE, datatype_cls.open, where, name, tapl, dxpl, NULL);
}

static herr_t datatype_get(void *object, H5VL_datatype_get_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, DATATYPE_ANY, 0, datatype_cls.get, handle->below, args, dxpl, NULL);
}

static herr_t datatype_specific(void *object, H5VL_datatype_specific_args_t *args, hid_t dxpl,
                                void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, DATATYPE_ANY, 0, datatype_cls.specific, handle->below, args, dxpl, NULL);
}

static herr_t datatype_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl,
                                void **request)
{
    struct handle *handle = object;
    return GUARDED(handle, UNKNOWN_OPTIONAL, args->op_type, datatype_cls.optional, handle->below,
                   args, dxpl, NULL);
}

static herr_t datatype_close(void *object, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    return CLOSE(handle, datatype_cls.close, dxpl);
}

const H5VL_datatype_class_t datatype_callbacks = {
    .commit = datatype_commit,
    .open = datatype_open,
    .get = datatype_get,
    .specific = datatype_specific,
    .optional = datatype_optional,
    .close = datatype_close,
};
