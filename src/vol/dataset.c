#include "defer/admit.h"
#include "defer/caches.h"
#include "defer/drain.h"
#include "defer/forward.h"
#include "defer/hold.h"
#include "defer/inherit.h"
#include "defer/mapped.h"
#include "defer/path.h"
#include "mpi/shared.h"
#include "vol/callbacks.h"
#include "vol/child.h"
#include "vol/device.h"
#include "vol/open.h"

static void note_creation(struct dataset *dataset, hid_t space, hid_t dcpl)
{
    uint64_t dims[MAX_RANK];
    int rank = inspect_extent(space, dims);
    dataset->created_elements = rank > 0 ? volume((unsigned)rank, dims) : 0;
    bool standard = dataset->default_creation = dcpl == *h5.default_dcpl;
    dataset->created_filtered = !standard && h5.H5Pget_nfilters(dcpl) > 0;
    dataset->known_real = standard || h5.H5Pget_layout(dcpl) != H5D_VIRTUAL;
}

static void *dataset_create(void *object, const H5VL_loc_params_t *where, const char *name,
                            hid_t lcpl, hid_t type, hid_t space, hid_t dcpl, hid_t dapl, hid_t dxpl,
                            void **request)
{
    struct handle *parent = object;
    struct handle *handle = CHILD(parent, H5I_DATASET, dataset_cls.create, where, name, lcpl, type,
                                  space, dcpl, dapl, dxpl, NULL);
    if (!handle)
        return NULL;
    hold_opened(handle, dapl, true);
    if (handle->dataset)
        note_creation(handle->dataset, space, dcpl);
    shared_learn(handle->dataset);
    if (name && where->type == H5VL_OBJECT_BY_SELF)
        path_set(handle, parent, name);
    return handle;
}

static void *open_below(const struct opening *opening, H5I_type_t *type)
{
    const struct handle *parent = opening->parent;
    return BELOW_OBJECT(lower_of(parent), dataset_cls.open, parent->below, opening->where,
                        opening->name, opening->dapl, opening->dxpl, NULL);
}

static void *dataset_open(void *object, const H5VL_loc_params_t *where, const char *name,
                          hid_t dapl, hid_t dxpl, void **request)
{
    return open_child(&(struct opening){object, where, name, dapl, dxpl}, open_below);
}

static herr_t dataset_read(size_t count, void *datasets[], hid_t types[], hid_t memory_spaces[],
                           hid_t file_spaces[], hid_t dxpl, void *buffers[], void **request)
{
    return device_read(&(struct transfer){count, (struct handle **)datasets, types, memory_spaces,
                                          file_spaces, dxpl, buffers});
}

static herr_t dataset_write(size_t count, void *datasets[], hid_t types[], hid_t memory_spaces[],
                            hid_t file_spaces[], hid_t dxpl, const void *buffers[], void **request)
{
    return device_write(&(struct transfer){count, (struct handle **)datasets, types, memory_spaces,
                                           file_spaces, dxpl, (void **)buffers});
}

static herr_t get_space(struct handle *handle, H5VL_dataset_get_args_t *args, hid_t dxpl)
{
    if (anything_pending())
        forward_drain_for_alias(handle, false, DRAIN_QUERY);
    if (!handle->dataset || !dataset_grown(handle->dataset))
        return BELOW(lower_of(handle), dataset_cls.get, handle->below, args, dxpl, NULL);
    const struct profile *profile = handle->dataset->profile;
    args->args.get_space.space_id =
        h5.H5Screate_simple((int)profile->rank, profile->dims, profile->max_dims);
    return args->args.get_space.space_id < 0 ? -1 : 0;
}

static herr_t dataset_get_callback(void *object, H5VL_dataset_get_args_t *args, hid_t dxpl,
                                   void **request)
{
    struct handle *handle = object;
    if (args->op_type == H5VL_DATASET_GET_SPACE)
        return barrier_before(handle, DATASET_GET, args->op_type) ? get_space(handle, args, dxpl)
                                                                  : -1;
    if ((args->op_type == H5VL_DATASET_GET_STORAGE_SIZE ||
         args->op_type == H5VL_DATASET_GET_SPACE_STATUS) &&
        shared_hides_chunks(handle->dataset))
        return shared_storage_query(handle, args);
    return GUARDED(handle, DATASET_GET, args->op_type, dataset_cls.get, handle->below, args, dxpl,
                   NULL);
}

static bool log_outlasts(const struct dataset *dataset, const uint64_t *dims)
{
    return dataset && dataset_pending(dataset) && !dataset->file->many_ranks &&
           !dataset->profile->growth_keeps_order && !profile_shrinks(dataset->profile, dims);
}

static herr_t set_extent(struct handle *handle, H5VL_dataset_specific_args_t *args, hid_t dxpl)
{
    const hsize_t *dims = args->args.set_extent.size;
    if (handle->dataset && handle->dataset->inherited)
        return inherited_refuse();
    if (admit_extent(handle, dims))
        return 0;
    struct dataset *dataset = handle->dataset;
    if (dataset && dataset->file->shared) {
        shared_before_resize(dataset, dims);
        drain_dataset(dataset, DRAIN_ORDER);
    } else if (log_outlasts(dataset, dims)) {
        drain_extent(dataset);
    } else if (!barrier_before(handle, DATASET_SPECIFIC, H5VL_DATASET_SET_EXTENT)) {
        return -1;
    }

    herr_t status = BELOW(lower_of(handle), dataset_cls.specific, handle->below, args, dxpl, NULL);
    /* Another connector may not do as it is told, and a failure may leave either extent. */
    if (dataset && status >= 0 && lower_of(handle)->native)
        profile_resized(dataset, dims);
    else if (dataset)
        profile_doubt_extent(dataset);
    return status;
}

static herr_t dataset_specific(void *object, H5VL_dataset_specific_args_t *args, hid_t dxpl,
                               void **request)
{
    struct handle *handle = object;
    if (args->op_type == H5VL_DATASET_SET_EXTENT)
        return set_extent(handle, args, dxpl);
    return GUARDED(handle, DATASET_SPECIFIC, args->op_type, dataset_cls.specific, handle->below,
                   args, dxpl, NULL);
}

/* Whether the query has told the program where uncompressed data lies. */
static bool gave_address(struct dataset *dataset, const H5VL_optional_args_t *args)
{
    if (args->op_type == H5VL_NATIVE_DATASET_GET_OFFSET)
        return **(haddr_t **)args->args != HADDR_UNDEF;
    if (args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_IDX &&
        args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_COORD &&
        args->op_type != H5VL_NATIVE_DATASET_CHUNK_ITER)
        return false;
    const struct profile *profile = profile_of_lone(dataset);
    return !profile || !profile->filtered;
}

static herr_t dataset_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    if (shared_hides_chunks(handle->dataset) &&
        args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INDEX_TYPE)
        return shared_chunk_query(handle, args);
    herr_t status = GUARDED(handle, DATASET_OPTIONAL, args->op_type, dataset_cls.optional,
                            handle->below, args, dxpl, NULL);
    struct dataset *dataset = handle->dataset;
    if (status < 0 || !dataset || dataset->mapped || errand_running() ||
        !gave_address(dataset, args))
        return status;
    mapped_note(dataset);
    caches_empty_sieve(dataset, operations_open);
    return status;
}

static herr_t dataset_close(void *object, hid_t dxpl, void **request)
{
    hid_t errors = errors_save();
    hold_or_close(object, dxpl);
    if (errors >= 0)
        errors_restore(errors);
    return 0;
}

const H5VL_dataset_class_t dataset_callbacks = {
    .create = dataset_create,
    .open = dataset_open,
    .read = dataset_read,
    .write = dataset_write,
    .get = dataset_get_callback,
    .specific = dataset_specific,
    .optional = dataset_optional,
    .close = dataset_close,
};
