/* The questions that every write asks about its arguments.
 *
 * A public HDF5 function takes a lock and allocates a context, and six of them cost as much as a
 * small native write. In the releases that we have tested, these call what the public functions
 * call. Only pointers cross, so no structure's layout is assumed. Use them only in a callback. */
#pragma once

#include "host/host.h"

/* As H5Sget_select_npoints, H5Sget_select_type, H5Sget_simple_extent_dims, H5Sget_select_bounds. */
hssize_t inspect_selected(hid_t space);
H5S_sel_type inspect_selection_type(hid_t space);
int inspect_extent(hid_t space, hsize_t *dims);
herr_t inspect_bounds(hid_t space, hsize_t *first, hsize_t *last);

bool inspect_is_type(hid_t id);

/* Both must be types. */
bool inspect_same_type(hid_t a, hid_t b);
size_t inspect_type_size(hid_t type);

/* As H5Tconvert, which spends most of a small call on finding the path. That may be NULL. The
 * current call's transfer list must have no conversion callback. */
void *inspect_conversion_path(hid_t from, hid_t to);
herr_t inspect_convert(void *path, hid_t from, hid_t to, size_t count, void *values,
                       void *background);

/* A property that is plain data, by HDF5's name for it. It fails on an untested release. */
herr_t inspect_property(hid_t list, const char *name, void *value);

bool inspect_has_transform(hid_t dxpl);

/* One that allows an image reads its whole file as it opens it, as the core driver does. */
unsigned long inspect_driver_features(hid_t fapl);

/* Whether a link access list may have external links opened with such a driver. */
bool inspect_links_load_whole_files(hid_t lapl);
