#include "object/handle.h"

#include "base/memory.h"
#include "host/versions.h"

#include <stdio.h>

struct handle *handle_new(struct open_file *open_file, H5I_type_t type)
{
    static uint64_t serial;
    struct handle *handle = memory_alloc(sizeof *handle);
    if (!handle) {
        FAIL(bad_value, "out of memory");
        return NULL;
    }
    *handle = (struct handle){handle, NULL, open_file, open_file->file, type, .serial = ++serial};
    open_file->references++;
    return handle;
}

struct handle *handle_adopt(struct handle *handle, void *below)
{
    if (!below) {
        handle_free(handle);
        return NULL;
    }
    handle->below = below;
    return handle;
}

void handle_free(struct handle *handle)
{
    open_file_release(handle->open_file);
    memory_free(handle->path);
    memory_free(handle);
}

static herr_t handle_get(const struct handle *handle, H5VL_object_get_args_t *args)
{
    H5VL_loc_params_t self = {.obj_type = handle->type, .type = H5VL_OBJECT_BY_SELF};
    return ASK_BELOW(handle, object_cls.get, &self, args);
}

herr_t handle_info(const struct handle *handle, H5O_info2_t *info)
{
    return handle_get(handle, &(H5VL_object_get_args_t){H5VL_OBJECT_GET_INFO,
                                                        .args.get_info = {H5O_INFO_BASIC, info}});
}

struct file *handle_real_file(const struct handle *handle)
{
    const struct lower *lower = lower_of(handle);
    if (handle->dataset || handle->type == H5I_FILE || !lower->native || !handle->file)
        return handle->file;

    /* This way reads no metadata. The object that it gives is that of the last connector. */
    void *below = NULL;
    unsigned long number = 0;
    const H5VL_class_t *last = NULL;
    H5VL_object_get_args_t for_file = {H5VL_OBJECT_GET_FILE, .args.get_file = {&below}};
    H5VL_file_get_args_t for_number = {H5VL_FILE_GET_FILENO, .args.get_fileno = {&number}};
    bool found;
    QUIETLY(found = LOWER(lower, introspect_cls.get_conn_cls, handle->below, H5VL_GET_CONN_LVL_TERM,
                          &last) >= 0 &&
                    last->value == H5_VOL_NATIVE && handle_get(handle, &for_file) >= 0 &&
                    last->file_cls.get(below, &for_number, *h5.default_dxpl, NULL) >= 0);
    struct file *file = found ? file_find(number) : NULL;
    file_release(file);
    return found ? file : handle->file;
}

struct metadata_mode handle_read_alone(const struct handle *handle)
{
    return handle->file && handle->file->collective_metadata
               ? metadata_read_alone(lower_of(handle), handle->below, handle->type)
               : (struct metadata_mode){0};
}

herr_t handle_flush_file(const struct handle *handle)
{
    H5VL_file_specific_args_t args = {H5VL_FILE_FLUSH,
                                      .args.flush = {handle->type, H5F_SCOPE_LOCAL}};
    return ASK_BELOW(handle, file_cls.specific, &args);
}

const char *handle_last_name(const struct handle *handle)
{
    return handle->path ? handle->path->names + handle->path->last_name : "(unnamed)";
}

void handle_name(const struct handle *handle, char name[NAME_MAX_BYTES])
{
    size_t length = 0;
    H5VL_object_get_args_t args = {H5VL_OBJECT_GET_NAME,
                                   .args.get_name = {NAME_MAX_BYTES, name, &length}};
    struct quiet quiet = quiet_begin();
    struct metadata_mode mode = handle_read_alone(handle);
    if (handle->nameless || !lower_of(handle)->has_tokens || handle_get(handle, &args) < 0 ||
        !length)
        snprintf(name, NAME_MAX_BYTES, "%s", handle_last_name(handle));
    metadata_restore(mode);
    quiet_end(quiet);
}

void handle_report(const struct handle *handle, const struct counters *counters)
{
    struct file *file = handle->file;
    counters_merge(&file->counters, counters);
    if (file->report) {
        char name[NAME_MAX_BYTES];
        handle_name(handle, name);
        report_add(file->report, file->name, name, counters);
        file_report(file);
    }
}

hid_t handle_dataset_get(const struct handle *handle, H5VL_dataset_get_t what)
{
    /* Each of these queries has one identifier, in the same place, as its result. */
    H5VL_dataset_get_args_t args = {what, .args.get_space = {H5I_INVALID_HID}};
    /* Native converts the fill value for this one, which would fix the transfer settings of the
     * program's call. The others need that call's context, for a committed type. */
    bool converts = what == H5VL_DATASET_GET_DCPL;
    struct internal_call internal = converts ? internal_begin() : (struct internal_call){0};
    herr_t status = ASK_BELOW(handle, dataset_cls.get, &args);
    if (converts)
        internal_end(internal);
    return status < 0 ? H5I_INVALID_HID : args.args.get_space.space_id;
}

int handle_extent(const struct handle *handle, uint64_t *dims, uint64_t *max_dims)
{
    hid_t space = handle_dataset_get(handle, H5VL_DATASET_GET_SPACE);
    int rank = space < 0 ? -1 : h5.H5Sget_simple_extent_dims(space, dims, max_dims);
    close_keeping_errors(h5.H5Sclose, space);
    return rank;
}

H5D_space_status_t handle_space_status(const struct handle *handle)
{
    H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
    H5VL_dataset_get_args_t args = {H5VL_DATASET_GET_SPACE_STATUS,
                                    .args.get_space_status = {&status}};
    ASK_BELOW(handle, dataset_cls.get, &args);
    return status;
}
