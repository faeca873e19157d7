#include "object/handle.h"
#include "plugin/instance.h"

#include <h5coalesce.h>

/* Passing on the question for the terminal class lets HDF5 see that the file is native, which old
 * references and dimension scales depend on. */
static herr_t get_class(void *object, H5VL_get_conn_lvl_t level, const H5VL_class_t **class)
{
    const struct handle *handle = object;
    if (level != H5VL_GET_CONN_LVL_CURR)
        return BELOW(handle, introspect_cls.get_conn_cls, handle->below, level, class);
    *class = connector_class();
    return 0;
}

static herr_t get_capabilities(const void *info, uint64_t *flags)
{
    const struct options *options = info_options(info);
    if (!options || lower_capabilities(options, flags) < 0)
        return -1;
    *flags &= ~(uint64_t)H5VL_CAP_FLAG_ASYNC;
    return 0;
}

static herr_t query_optional(void *object, H5VL_subclass_t kind, int operation, uint64_t *flags)
{
    const struct handle *handle = object;
    return BELOW(handle, introspect_cls.opt_query, handle->below, kind, operation, flags);
}

const H5VL_class_t *connector_class(void)
{
    static H5VL_class_t class;
    if (!class.name)
        class = (H5VL_class_t){
            .version = H5VL_VERSION,
            .value = H5COALESCE_VALUE,
            .name = H5COALESCE_NAME,
            .conn_version = 1,
            .initialize = process_initialize,
            .terminate = process_terminate,
            .info_cls = info_callbacks,
            .wrap_cls = wrap_callbacks,
            .attr_cls = attribute_callbacks,
            .dataset_cls = dataset_callbacks,
            .datatype_cls = datatype_callbacks,
            .file_cls = file_callbacks,
            .group_cls = group_callbacks,
            .link_cls = link_callbacks,
            .object_cls = object_callbacks,
            .introspect_cls = {get_class, get_capabilities, query_optional},
            .blob_cls = blob_callbacks,
            .token_cls = token_callbacks,
            .optional = generic_optional,
        };
    return &class;
}
