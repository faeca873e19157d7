/* Everything that the plugin exports to HDF5 and to programs. */
#include "host/errors.h"
#include "plugin/instance.h"

#include <h5coalesce.h>

#define CALLERS_INSTANCE() instance_for(__builtin_return_address(0))

static herr_t set_fapl(hid_t fapl, const char *options)
{
    void *info = NULL;
    hid_t connector = h5.H5VLregister_connector(connector_class(), H5P_DEFAULT);
    if (connector < 0)
        return -1;
    herr_t status = h5.H5VLconnector_str_to_info(options ? options : "", connector, &info);
    if (status >= 0)
        status = h5.H5Pset_vol(fapl, connector, info);
    hid_t errors = errors_save();
    h5.H5VLfree_connector_info(connector, info);
    h5.H5VLclose(connector);
    errors_restore(errors);
    return status;
}

/* Going through HDF5 takes its lock, and passes any connectors above this one. */
static herr_t operate(hid_t object, struct own_operation *operation)
{
    H5VL_optional_args_t args = {OWN_OPERATION, operation};
    return (h5.H5VLobject_optional_op)(__FILE__, __func__, __LINE__, object, ".", H5P_DEFAULT,
                                       &args, *h5.default_dxpl, H5ES_NONE);
}

const struct instance this_instance = {connector_class, set_fapl, operate};

/* HDF5 passes over a plugin of no type. */
EXPORT H5PL_type_t H5PLget_plugin_type(void)
{
    return CALLERS_INSTANCE() ? H5PL_TYPE_VOL : H5PL_TYPE_NONE;
}

EXPORT const void *H5PLget_plugin_info(void)
{
    const struct instance *instance = CALLERS_INSTANCE();
    return instance ? instance->class() : NULL;
}

EXPORT herr_t h5coalesce_set_fapl(hid_t fapl, const char *options)
{
    const struct instance *instance = CALLERS_INSTANCE();
    return instance ? instance->set_fapl(fapl, options) : -1;
}

EXPORT herr_t h5coalesce_drain(hid_t object)
{
    const struct instance *instance = CALLERS_INSTANCE();
    return instance ? instance->operate(object, &(struct own_operation){0}) : -1;
}

EXPORT herr_t h5coalesce_get_counter(hid_t object, const char *name, uint64_t *value)
{
    const struct instance *instance = CALLERS_INSTANCE();
    if (!instance || !name || !value)
        return -1;
    return instance->operate(object, &(struct own_operation){name, value});
}
