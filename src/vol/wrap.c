/* HDF5 asks for a wrap context in every call, also while it unwinds from an error. So these call no
 * HDF5 function, and over native they allocate nothing. */
#include "base/memory.h"
#include "defer/hold.h"
#include "vol/callbacks.h"
#include "vol/process.h"

static const H5VL_wrap_class_t *wrap_below(const struct origin *origin)
{
    return &origin->lower.class->wrap_cls;
}

static void *get_object(const void *object)
{
    const struct handle *handle = object;
    const H5VL_wrap_class_t *below = wrap_below(handle->origin);
    return below->get_object ? below->get_object(handle->below) : handle->below;
}

static herr_t get_context(const void *object, void **result)
{
    const struct handle *handle = object;
    struct origin *origin = handle->origin;
    struct wrap *context = &origin->wrap;
    process_note_call();
    if (wrap_below(origin)->get_wrap_ctx) {
        if (!(context = memory_zalloc(sizeof *context)))
            return FAIL(bad_value, "out of memory");
        if (wrap_below(origin)->get_wrap_ctx(handle->below, &context->below) < 0) {
            memory_free(context);
            return -1;
        }
    }
    context->origin = origin;
    origin->references++;
    *result = context;
    call_is_fresh = true;
    return 0;
}

static herr_t free_context(void *opaque)
{
    struct wrap *context = opaque;
    struct origin *origin = context->origin;
    herr_t status = 0;
    call_is_fresh = false;
    if (context->below && wrap_below(origin)->free_wrap_ctx)
        status = wrap_below(origin)->free_wrap_ctx(context->below);
    if (context != &origin->wrap)
        memory_free(context);
    origin_release(origin);
    return status;
}

static void *wrap_object(void *object, H5I_type_t type, void *opaque)
{
    const struct wrap *context = opaque;
    const H5VL_wrap_class_t *below = wrap_below(context->origin);
    struct handle *handle = handle_new(context->origin, type);
    if (!handle)
        return NULL;
    return handle_adopt(handle, context->below && below->wrap_object
                                    ? below->wrap_object(object, type, context->below)
                                    : object);
}

static void *unwrap_object(void *object)
{
    /* HDF5 brings us the object of a second open that did not go through this connector. */
    struct handle *handle = object;
    if (handle->self != handle)
        return object;
    const H5VL_wrap_class_t *below = wrap_below(handle->origin);
    hold_abandon(handle);
    void *unwrapped = below->unwrap_object ? below->unwrap_object(handle->below) : handle->below;
    if (unwrapped)
        handle_free(handle);
    return unwrapped;
}

const H5VL_wrap_class_t wrap_callbacks = {
    .get_object = get_object,
    .get_wrap_ctx = get_context,
    .wrap_object = wrap_object,
    .unwrap_object = unwrap_object,
    .free_wrap_ctx = free_context,
};
