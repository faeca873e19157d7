/* Attributes, named datatypes and blobs, of which the connector knows nothing. */
#include "vol/forward.h"

MAKES(attribute_create, attr_cls.create, H5I_ATTR,
      (hid_t type, hid_t space, hid_t acpl, hid_t aapl), type, space, acpl, aapl)
MAKES(attribute_open, attr_cls.open, H5I_ATTR, (hid_t aapl), aapl)
FORWARDS(attribute_read, attr_cls.read, METADATA_ONLY, 0, (hid_t type, void *buffer), type, buffer)
FORWARDS(attribute_write, attr_cls.write, METADATA_ONLY, 0, (hid_t type, const void *buffer), type,
         buffer)
FORWARDS(attribute_get, attr_cls.get, METADATA_ONLY, 0, (H5VL_attr_get_args_t * args), args)
FORWARDS(attribute_specific, attr_cls.specific, ATTRIBUTE_SPECIFIC, args->op_type == H5VL_ATTR_ITER,
         (LOCATION, H5VL_attr_specific_args_t *args), where, args)
FORWARDS(attribute_optional, attr_cls.optional, ATTRIBUTE_OPTIONAL, args->op_type,
         (H5VL_optional_args_t * args), args)
CLOSES(attribute_close, attr_cls.close)

const H5VL_attr_class_t attribute_callbacks = {
    attribute_create, attribute_open,     attribute_read,     attribute_write,
    attribute_get,    attribute_specific, attribute_optional, attribute_close};

MAKES(datatype_commit, datatype_cls.commit, H5I_DATATYPE,
      (hid_t type, hid_t lcpl, hid_t tcpl, hid_t tapl), type, lcpl, tcpl, tapl)
MAKES(datatype_open, datatype_cls.open, H5I_DATATYPE, (hid_t tapl), tapl)
FORWARDS(datatype_get, datatype_cls.get, METADATA_ONLY, 0, (H5VL_datatype_get_args_t * args), args)
FORWARDS(datatype_specific, datatype_cls.specific, METADATA_ONLY, 0,
         (H5VL_datatype_specific_args_t * args), args)
FORWARDS(datatype_optional, datatype_cls.optional, UNKNOWN_OPTIONAL, args->op_type,
         (H5VL_optional_args_t * args), args)
CLOSES(datatype_close, datatype_cls.close)

const H5VL_datatype_class_t datatype_callbacks = {datatype_commit,   datatype_open,
                                                  datatype_get,      datatype_specific,
                                                  datatype_optional, datatype_close};

/* HDF5 calls these in the middle of a conversion, where nothing may be drained. */
#define BLOB(name, parameters, ...)                                                                \
    static herr_t blob_##name(void *object, LIST parameters)                                       \
    {                                                                                              \
        struct handle *handle = object;                                                            \
        return BELOW(handle, blob_cls.name, handle->below, __VA_ARGS__);                           \
    }

BLOB(put, (const void *buffer, size_t size, void *id, void *context), buffer, size, id, context)
BLOB(get, (const void *id, void *buffer, size_t size, void *context), id, buffer, size, context)
BLOB(specific, (void *id, H5VL_blob_specific_args_t *args), id, args)
BLOB(optional, (void *id, H5VL_optional_args_t *args), id, args)

const H5VL_blob_class_t blob_callbacks = {blob_put, blob_get, blob_specific, blob_optional};
