#include "host/inspect.h"

#include "host/versions.h"

/* NULL also for a bad identifier, which the public function then refuses. */
static void *object(hid_t id, H5I_type_t type)
{
    return h5.has_internals ? h5.H5I_object_verify(id, type) : NULL;
}

hssize_t inspect_selected(hid_t space)
{
    const void *found = object(space, H5I_DATASPACE);
    return found ? (hssize_t)h5.H5S_get_select_npoints(found) : h5.H5Sget_select_npoints(space);
}

H5S_sel_type inspect_selection_type(hid_t space)
{
    const void *found = object(space, H5I_DATASPACE);
    return found ? h5.H5S_get_select_type(found) : h5.H5Sget_select_type(space);
}

int inspect_extent(hid_t space, hsize_t *dims)
{
    const void *found = object(space, H5I_DATASPACE);
    return found ? h5.H5S_get_simple_extent_dims(found, dims, NULL)
                 : h5.H5Sget_simple_extent_dims(space, dims, NULL);
}

herr_t inspect_bounds(hid_t space, hsize_t *first, hsize_t *last)
{
    const void *found = object(space, H5I_DATASPACE);
    return found ? h5.H5S_get_select_bounds(found, first, last)
                 : h5.H5Sget_select_bounds(space, first, last);
}

bool inspect_is_type(hid_t id)
{
    return object(id, H5I_DATATYPE) || h5.H5Iget_type(id) == H5I_DATATYPE;
}

bool inspect_same_type(hid_t a, hid_t b)
{
    const void *first = object(a, H5I_DATATYPE), *second = object(b, H5I_DATATYPE);
    return first && second ? h5.H5T_cmp(first, second, false) == 0 : h5.H5Tequal(a, b) > 0;
}

size_t inspect_type_size(hid_t type)
{
    const void *found = object(type, H5I_DATATYPE);
    return found ? h5.H5T_get_size(found) : h5.H5Tget_size(type);
}

void *inspect_conversion_path(hid_t from, hid_t to)
{
    /* In earlier releases H5T_convert may take identifiers. */
    if (!h5.has_internals || h5.version < HOST_VERSION(1, 14, 6))
        return NULL;
    /* It caches the default conversion callback, where the program's call may have its own. */
    void *context = context_open();
    void *path = h5.H5T_path_find(object(from, H5I_DATATYPE), object(to, H5I_DATATYPE));
    context_close(context);
    return path;
}

herr_t inspect_convert(void *path, hid_t from, hid_t to, size_t count, void *values,
                       void *background)
{
    return path ? h5.H5T_convert(path, object(from, H5I_DATATYPE), object(to, H5I_DATATYPE), count,
                                 0, 0, values, background)
                : h5.H5Tconvert(from, to, count, values, background, H5P_DEFAULT);
}

herr_t inspect_property(hid_t list, const char *name, void *value)
{
    void *found = object(list, H5I_GENPROP_LST);
    if (!h5.tested)
        return -1;
    return found ? h5.H5P_peek(found, name, value) : h5.H5Pget(list, name, value);
}

bool inspect_has_transform(hid_t dxpl)
{
    if (dxpl == *h5.default_dxpl)
        return false;
    void *found = object(dxpl, H5I_GENPROP_LST), *transform = NULL;
    if (found)
        return h5.H5P_peek(found, "data_transform", &transform) < 0 || transform;
    /* This one reports "none" as an error. */
    bool has;
    QUIETLY(has = h5.H5Pget_data_transform(dxpl, NULL, 0) > 0);
    return has;
}

unsigned long inspect_driver_features(hid_t fapl)
{
    unsigned long features = 0;
    h5.H5FDdriver_query(h5.H5Pget_driver(fapl), &features);
    return features;
}

bool inspect_links_load_whole_files(hid_t lapl)
{
    if (lapl == *h5.default_lapl || lapl == *h5.default_dapl || lapl == *h5.default_gapl)
        return false;
    /* The public function copies the file access list, which is collective if that is for MPI. */
    void *found = object(lapl, H5I_GENPROP_LST), *data;
    hid_t fapl = H5P_DEFAULT;
    H5L_elink_traverse_t chooser = NULL;
    return !found || h5.H5P_peek(found, "external link fapl", &fapl) < 0 ||
           h5.H5Pget_elink_cb(lapl, &chooser, &data) < 0 || chooser ||
           (fapl != H5P_DEFAULT && inspect_driver_features(fapl) & H5FD_FEAT_ALLOW_FILE_IMAGE);
}
