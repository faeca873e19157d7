/* What the plugin takes from the HDF5 library that loaded it. */
#pragma once

/* clang-format off */
#define HOST_FUNCTIONS(X) \
    X(H5allocate_memory) X(H5atclose) X(H5free_memory) X(H5get_libversion) X(H5Dclose) \
    X(H5Dcreate2) X(H5Dgather) X(H5Dget_storage_size) X(H5Dread) X(H5Dwrite) X(H5Eauto_is_v2) \
    X(H5Eclear2) X(H5Eget_auto2) X(H5Eget_current_stack) X(H5Eget_num) X(H5Epush2) \
    X(H5Eset_auto2) X(H5Eset_current_stack) X(H5Ewalk2) X(H5Fclose) X(H5Fcreate) \
    X(H5FDdriver_query) X(H5Iget_type) X(H5Pclose) X(H5Pcopy) X(H5Pcreate) X(H5Pequal) \
    X(H5Pfill_value_defined) X(H5Pget) X(H5Pget_alloc_time) X(H5Pget_buffer) X(H5Pget_chunk) \
    X(H5Pget_chunk_cache) X(H5Pget_chunk_opts) X(H5Pget_data_transform) X(H5Pget_driver) \
    X(H5Pget_edc_check) X(H5Pget_efile_prefix) X(H5Pget_elink_cb) X(H5Pget_external_count) \
    X(H5Pget_fill_time) X(H5Pget_fill_value) X(H5Pget_filter2) X(H5Pget_layout) \
    X(H5Pget_libver_bounds) X(H5Pget_nfilters) X(H5Pget_type_conv_cb) X(H5Pget_vol_info) \
    X(H5Pset) X(H5Pset_alloc_time) X(H5Pset_cache) X(H5Pset_chunk) X(H5Pset_fapl_core) \
    X(H5Pset_fill_time) X(H5Pset_libver_bounds) X(H5Pset_vol) X(H5Sclose) X(H5Screate_simple) \
    X(H5Sget_regular_hyperslab) X(H5Sget_select_bounds) X(H5Sget_select_elem_pointlist) \
    X(H5Sget_select_npoints) X(H5Sget_select_type) X(H5Sget_simple_extent_dims) \
    X(H5Sis_regular_hyperslab) X(H5Smodify_select) X(H5Ssel_iter_close) X(H5Ssel_iter_create) \
    X(H5Ssel_iter_get_seq_list) X(H5Sselect_elements) X(H5Sselect_hyperslab) \
    X(H5Sselect_intersect_block) X(H5Sselect_none) X(H5Tclose) \
    X(H5Tcompiler_conv) X(H5Tconvert) X(H5Tequal) X(H5Tfind) X(H5Tget_class) \
    X(H5Tget_member_index) X(H5Tget_member_name) X(H5Tget_member_type) X(H5Tget_nmembers) \
    X(H5Tget_precision) X(H5Tget_size) X(H5Tget_super) X(H5Tis_variable_str) X(H5VLclose) \
    X(H5VLconnector_str_to_info) X(H5VLdataset_optional_op) X(H5VLfile_close) X(H5VLfile_create) \
    X(H5VLfile_open) X(H5VLfile_specific) X(H5VLfree_connector_info) X(H5VLget_file_type) \
    X(H5VLget_value) X(H5VLintrospect_get_cap_flags) X(H5VLintrospect_get_conn_cls) \
    X(H5VLobject_optional_op) X(H5VLregister_connector) X(H5VLregister_connector_by_name) \
    X(H5VLregister_connector_by_value) X(H5Zfilter_avail) X(H5Zget_filter_info) \
    X(H5Pget_object_flush_cb) X(H5Pget_virtual_count) X(H5Pget_virtual_filename)
/* clang-format on */

/* X(name here, name in HDF5): identifiers that HDF5 sets as it starts. */
#define HOST_IDENTIFIERS(X)                                                                        \
    X(default_dxpl, H5P_LST_DATASET_XFER_ID_g)                                                     \
    X(default_dapl, H5P_LST_DATASET_ACCESS_ID_g)                                                   \
    X(default_dcpl, H5P_LST_DATASET_CREATE_ID_g)                                                   \
    X(default_fapl, H5P_LST_FILE_ACCESS_ID_g)                                                      \
    X(default_gapl, H5P_LST_GROUP_ACCESS_ID_g)                                                     \
    X(default_lapl, H5P_LST_LINK_ACCESS_ID_g)                                                      \
    X(dcpl_class, H5P_CLS_DATASET_CREATE_ID_g)                                                     \
    X(dxpl_class, H5P_CLS_DATASET_XFER_ID_g)                                                       \
    X(fapl_class, H5P_CLS_FILE_ACCESS_ID_g)                                                        \
    X(byte_type, H5T_NATIVE_UCHAR_g)                                                               \
    X(last_predefined_type, H5T_NATIVE_UINT_FAST64_g)                                              \
    X(error_class, H5E_ERR_CLS_g)                                                                  \
    X(vol_error, H5E_VOL_g)                                                                        \
    X(bad_value, H5E_BADVALUE_g)                                                                   \
    X(write_error, H5E_WRITEERROR_g)

/* X(result, name, parameters): what some builds or releases lack, and is NULL then. A communicator
 * is an int or a pointer, depending on the MPI. */
#define HOST_OPTIONALS(X)                                                                          \
    X(herr_t, H5Eget_auto1, (herr_t(**)(void *), void **))                                         \
    X(herr_t, H5Eset_auto1, (herr_t(*)(void *), void *))                                           \
    X(herr_t, H5Eis_paused, (hid_t, bool *))                                                       \
    X(herr_t, H5Pget_all_coll_metadata_ops, (hid_t, bool *))                                       \
    X(herr_t, H5Pget_dxpl_mpio, (hid_t, int *))                                                    \
    X(herr_t, H5Pset_dxpl_mpio, (hid_t, int))                                                      \
    X(herr_t, H5Pget_fapl_mpio, (hid_t, void *, void *))                                           \
    X(herr_t, H5TSmutex_acquire, (unsigned, bool *))                                               \
    X(herr_t, H5TSmutex_release, (unsigned *))                                                     \
    X(hid_t, H5VL_pass_through_register, (void))                                                   \
    X(herr_t, H5VLstart_lib_state, (void))                                                         \
    X(herr_t, H5VLfinish_lib_state, (void))                                                        \
    X(herr_t, H5VLopen_lib_context, (void **))                                                     \
    X(herr_t, H5VLclose_lib_context, (void *))

/* HDF5's internal functions, which stay NULL unless the release is tested. Only src/host calls
 * them. */
#define HOST_INTERNALS(X)                                                                          \
    X(void *, H5I_object_verify, (hid_t, H5I_type_t))                                              \
    X(herr_t, H5P_peek, (void *, const char *, void *))                                            \
    X(herr_t, H5S_get_select_bounds, (const void *, hsize_t *, hsize_t *))                         \
    X(hsize_t, H5S_get_select_npoints, (const void *))                                             \
    X(H5S_sel_type, H5S_get_select_type, (const void *))                                           \
    X(int, H5S_get_simple_extent_dims, (const void *, hsize_t *, hsize_t *))                       \
    X(int, H5T_cmp, (const void *, const void *, bool))                                            \
    X(herr_t, H5T_convert, (void *, void *, void *, size_t, size_t, size_t, void *, void *))       \
    X(size_t, H5T_get_size, (const void *))                                                        \
    X(void *, H5T_path_find, (const void *, const void *))

/* Those that not every tested build has. */
#define HOST_OPTIONAL_INTERNALS(X)                                                                 \
    X(herr_t, H5VL_native_get_file_struct, (void *, H5I_type_t, void **))                          \
    X(void, H5F_set_coll_metadata_reads, (void *, int *, bool *))
