#include "defer/handle.h"

#include "base/memory.h"
#include "defer/dataset.h"
#include "defer/path.h"

#include <stdio.h>

struct handle *handle_new(struct origin *origin, H5I_type_t type)
{
    static uint64_t serial;
    struct handle *handle = memory_alloc(sizeof *handle);
    if (!handle) {
        FAIL(bad_value, "out of memory");
        return NULL;
    }
    *handle = (struct handle){.self = handle, .origin = origin, .type = type, .serial = ++serial};
    origin->references++;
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
    origin_release(handle->origin);
    memory_free(handle->path);
    memory_free(handle);
}

herr_t handle_get(const struct handle *handle, H5VL_object_get_args_t *args)
{
    H5VL_loc_params_t self = {.obj_type = handle->type, .type = H5VL_OBJECT_BY_SELF};
    return BELOW(lower_of(handle), object_cls.get, handle->below, &self, args, *h5.default_dxpl,
                 NULL);
}

struct file *handle_file(const struct handle *handle)
{
    if (handle->dataset)
        return handle->dataset->file;
    const struct lower *lower = lower_of(handle);
    if (handle->type == H5I_FILE || !lower->native || !handle->origin->file)
        return handle->origin->file;

    /* This way reads no metadata. The object that it gives is that of the last connector. */
    void *below = NULL;
    unsigned long number = 0;
    const H5VL_class_t *last = NULL;
    H5VL_object_get_args_t for_file = {H5VL_OBJECT_GET_FILE, .args.get_file = {&below}};
    H5VL_file_get_args_t for_number = {H5VL_FILE_GET_FILENO, .args.get_fileno = {&number}};
    struct quiet quiet = quiet_begin();
    bool found = BELOW(lower, introspect_cls.get_conn_cls, handle->below, H5VL_GET_CONN_LVL_TERM,
                       &last) >= 0 &&
                 last->value == H5_VOL_NATIVE && handle_get(handle, &for_file) >= 0 &&
                 last->file_cls.get(below, &for_number, *h5.default_dxpl, NULL) >= 0;
    quiet_end(quiet);
    struct file *file = found ? file_find(number) : NULL;
    file_release(file);
    return found ? file : handle->origin->file;
}

struct metadata_mode handle_read_alone(const struct handle *handle)
{
    const struct file *file = handle->dataset ? handle->dataset->file : handle->origin->file;
    return file && file->collective_metadata
               ? metadata_read_alone(lower_of(handle), handle->below, handle->type)
               : (struct metadata_mode){0};
}

herr_t handle_flush_file(const struct handle *handle)
{
    H5VL_file_specific_args_t args = {H5VL_FILE_FLUSH,
                                      .args.flush = {handle->type, H5F_SCOPE_LOCAL}};
    return BELOW(lower_of(handle), file_cls.specific, handle->below, &args, *h5.default_dxpl, NULL);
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
        snprintf(name, NAME_MAX_BYTES, "%s", handle->path ? path_name(handle->path) : "(unnamed)");
    metadata_restore(mode);
    quiet_end(quiet);
}
