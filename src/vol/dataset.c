#include "buffer/admit.h"
#include "buffer/caches.h"
#include "buffer/drain.h"
#include "buffer/held.h"
#include "buffer/lifetime.h"
#include "buffer/order.h"
#include "gpu/transfer.h"
#include "host/native.h"
#include "mpi/shared.h"
#include "object/mapped.h"
#include "vol/forward.h"

static void note_creation(struct dataset *dataset, hid_t space, hid_t dcpl)
{
    uint64_t dims[MAX_RANK];
    int rank = inspect_extent(space, dims);
    dataset->created_elements = rank > 0 ? volume((unsigned)rank, dims) : 0;
    bool standard = dcpl == *h5.default_dcpl;
    dataset->creation = standard                       ? CREATED_BY_DEFAULT_LIST
                        : h5.H5Pget_nfilters(dcpl) > 0 ? CREATED_FILTERED
                                                       : CREATED;
    dataset->known_real = standard || h5.H5Pget_layout(dcpl) != H5D_VIRTUAL;
}

static void *dataset_create(void *object, LOCATION, const char *name, hid_t lcpl, hid_t type,
                            hid_t space, hid_t dcpl, hid_t dapl, hid_t dxpl, void **request)
{
    struct handle *parent = object;
    struct handle *handle =
        CHILD(parent, H5I_DATASET, dataset_cls.create, where, name, lcpl, type, space, dcpl, dapl);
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

static herr_t dataset_read(size_t count, void *datasets[], hid_t types[], hid_t memory_spaces[],
                           hid_t file_spaces[], hid_t dxpl, void *buffers[], void **request)
{
    return gpu_transfer(&(struct transfer){count, (struct handle **)datasets, types, memory_spaces,
                                           file_spaces, dxpl, buffers},
                        false);
}

static herr_t dataset_write(size_t count, void *datasets[], hid_t types[], hid_t memory_spaces[],
                            hid_t file_spaces[], hid_t dxpl, const void *buffers[], void **request)
{
    return gpu_transfer(&(struct transfer){count, (struct handle **)datasets, types, memory_spaces,
                                           file_spaces, dxpl, (void **)buffers},
                        true);
}

static herr_t get_space(struct handle *handle, H5VL_dataset_get_args_t *args)
{
    if (anything_pending())
        order_before_alias(handle, false, DRAIN_QUERY);
    args->args.get_space.space_id = history_space(handle);
    return args->args.get_space.space_id < 0 ? -1 : 0;
}

static herr_t dataset_get_callback(void *object, H5VL_dataset_get_args_t *args, hid_t dxpl,
                                   void **request)
{
    struct handle *handle = object;
    if (args->op_type == H5VL_DATASET_GET_SPACE)
        return barrier_before(handle, DATASET_GET, args->op_type) ? get_space(handle, args) : -1;
    if ((args->op_type == H5VL_DATASET_GET_STORAGE_SIZE ||
         args->op_type == H5VL_DATASET_GET_SPACE_STATUS) &&
        shared_hides_chunks(handle->dataset) && !dataset_is_locked(handle->dataset))
        return shared_storage_query(handle, args);
    return GUARDED(handle, DATASET_GET, args->op_type, dataset_cls.get, handle->below, args);
}

static bool log_outlasts(const struct dataset *dataset, const uint64_t *dims)
{
    return dataset && dataset_pending(dataset) && dataset->file->ranks != MANY_RANKS &&
           !dataset->layout->growth_keeps_order && !dataset_shrinks(dataset, dims);
}

static herr_t set_extent(struct handle *handle, H5VL_dataset_specific_args_t *args, hid_t dxpl)
{
    const hsize_t *dims = args->args.set_extent.size;
    struct dataset *dataset = dataset_of(handle);
    if (admit_extent(handle, dims))
        return 0;
    if (dataset_is_locked(dataset))
        return order_refuse(dataset);
    if (dataset && dataset->file->shared) {
        shared_before_resize(dataset, dims);
        drain_dataset(dataset, DRAIN_ORDER);
    } else if (log_outlasts(dataset, dims)) {
        drain_extent(dataset);
    } else if (!barrier_before(handle, DATASET_SPECIFIC, H5VL_DATASET_SET_EXTENT)) {
        return -1;
    }

    herr_t status = BELOW(handle, dataset_cls.specific, handle->below, args, dxpl, NULL);
    /* Another connector may not do as it is told, and a failure may leave either extent. */
    if (dataset && status >= 0 && lower_of(handle)->native)
        history_resized(dataset, dims);
    else if (dataset)
        history_doubt_extent(dataset);
    return status;
}

static herr_t dataset_specific(void *object, H5VL_dataset_specific_args_t *args, hid_t dxpl,
                               void **request)
{
    struct handle *handle = object;
    if (args->op_type == H5VL_DATASET_SET_EXTENT)
        return set_extent(handle, args, dxpl);
    return GUARDED(handle, DATASET_SPECIFIC, args->op_type, dataset_cls.specific, handle->below,
                   args);
}

/* Whether the query has told the program where uncompressed data lies. */
static bool gave_address(struct dataset *dataset, const H5VL_optional_args_t *args)
{
    if (args->op_type == H5VL_NATIVE_DATASET_GET_OFFSET)
        return native_offset_of(args) != HADDR_UNDEF;
    if (args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_IDX &&
        args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_COORD &&
        args->op_type != H5VL_NATIVE_DATASET_CHUNK_ITER)
        return false;
    const struct layout *layout = dataset_layout_alone(dataset);
    return !layout || !layout->filtered;
}

static herr_t dataset_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    if (shared_hides_chunks(handle->dataset) && !dataset_is_locked(handle->dataset) &&
        args->op_type != H5VL_NATIVE_DATASET_GET_CHUNK_INDEX_TYPE)
        return shared_chunk_query(handle, args);
    herr_t status =
        GUARDED(handle, DATASET_OPTIONAL, args->op_type, dataset_cls.optional, handle->below, args);
    struct dataset *dataset = handle->dataset;
    if (status < 0 || !dataset || dataset->restrictions & EXPOSED || !h5.tested ||
        !gave_address(dataset, args))
        return status;
    dataset->restrictions |= EXPOSED;
    mapped_note(dataset->file, &dataset->token);
    caches_empty_sieve(dataset, operations_open);
    return status;
}

static herr_t dataset_close(void *object, hid_t dxpl, void **request)
{
    if (drain_postpones_close(object, hold_or_close))
        return 0;
    hid_t errors = errors_save();
    hold_or_close(object, dxpl);
    if (errors >= 0)
        errors_restore(errors);
    return 0;
}

const H5VL_dataset_class_t dataset_callbacks = {
    dataset_create,       dataset_open,     dataset_read,     dataset_write,
    dataset_get_callback, dataset_specific, dataset_optional, dataset_close};
