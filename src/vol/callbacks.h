/* The connector's callbacks, by kind of object. */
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

extern herr_t (*const generic_optional)(void *object, H5VL_optional_args_t *args, hid_t dxpl,
                                        void **request);

/* These may find a dataset that we still hold. */
void *dataset_open(void *object, const H5VL_loc_params_t *where, const char *name, hid_t dapl,
                   hid_t dxpl, void **request);
void *object_open(void *object, const H5VL_loc_params_t *where, H5I_type_t *type, hid_t dxpl,
                  void **request);

/* An optional operation on any object, by which the public API reaches the connector. */
enum {
    OWN_OPERATION = 0x636f616c
};
struct own_operation {
    const char *counter; /* NULL asks for a drain */
    uint64_t *value;
};

/* The options in a file access list's info. NULL gives the defaults. Bad ones give NULL and an
 * error. */
const struct options *info_options(const void *opaque);

herr_t process_initialize(hid_t vipl);
herr_t process_terminate(void);

/* Before a file is opened. Not at load, since HDF5 also loads connectors just to look at them. */
void process_watch(void);

/* At the start of each of the program's calls. */
void process_note_call(void);
