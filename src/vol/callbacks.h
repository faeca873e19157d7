/* The connector's callbacks, by kind of object. None gives a request token: all complete at once.
 */
#pragma once

#include "host/host.h"

extern const H5VL_info_class_t info_callbacks;
extern const H5VL_wrap_class_t wrap_callbacks;
extern const H5VL_attr_class_t attribute_callbacks;
extern const H5VL_dataset_class_t dataset_callbacks;
extern const H5VL_datatype_class_t datatype_callbacks;
extern const H5VL_file_class_t file_callbacks;
extern const H5VL_group_class_t group_callbacks;
extern const H5VL_link_class_t link_callbacks;
extern const H5VL_object_class_t object_callbacks;
extern const H5VL_blob_class_t blob_callbacks;
extern const H5VL_token_class_t token_callbacks;

herr_t generic_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request);

/* An optional operation on any object, by which the public API reaches the connector. */
enum {
    OWN_OPERATION = 0x636f616c
};
struct own_operation {
    const char *counter; /* NULL asks for a drain */
    uint64_t *value;
};
