#include "defer/handle.h"

#include "core/memory.h"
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
    if (handle->nameless || !lower_of(handle)->has_tokens || handle_get(handle, &args) < 0 ||
        !length)
        snprintf(name, NAME_MAX_BYTES, "%s", handle->path ? path_name(handle->path) : "(unnamed)");
    quiet_end(quiet);
}
