/* HDF5 asks for a wrap context in every call, also while it unwinds from an error. So as a rule
 * these call no HDF5 function, and over native they allocate nothing. */
#include "base/memory.h"
#include "buffer/drain.h"
#include "buffer/lifetime.h"
#include "vol/callbacks.h"

static const H5VL_wrap_class_t *wrap_below(const struct open_file *open_file)
{
    return &open_file->lower.class->wrap_cls;
}

static void *get_object(const void *object)
{
    const struct handle *handle = object;
    const H5VL_wrap_class_t *below = wrap_below(handle->open_file);
    return below->get_object ? below->get_object(handle->below) : handle->below;
}

static herr_t get_context(const void *object, void **result)
{
    const struct handle *handle = object;
    struct open_file *open_file = handle->open_file;
    struct wrap *context = &open_file->wrap;
    process_note_call();
    if (wrap_below(open_file)->get_wrap_ctx) {
        if (!(context = memory_zalloc(sizeof *context)))
            return FAIL(bad_value, "out of memory");
        if (wrap_below(open_file)->get_wrap_ctx(handle->below, &context->below) < 0) {
            memory_free(context);
            return -1;
        }
    }
    context->open_file = open_file;
    open_file->references++;
    *result = context;
    call_is_fresh = true;
    return 0;
}

static herr_t free_context(void *opaque)
{
    struct wrap *context = opaque;
    struct open_file *open_file = context->open_file;
    herr_t status = 0;
    call_is_fresh = false;
    if (context->below && wrap_below(open_file)->free_wrap_ctx)
        status = wrap_below(open_file)->free_wrap_ctx(context->below);
    if (context != &open_file->wrap)
        memory_free(context);
    open_file_release(open_file);
    drain_postponed();
    return status;
}

static void *wrap_object(void *object, H5I_type_t type, void *opaque)
{
    const struct wrap *context = opaque;
    const H5VL_wrap_class_t *below = wrap_below(context->open_file);
    struct handle *handle = handle_new(context->open_file, type);
    if (!handle)
        return NULL;
    /* Native has one object for all identifiers of an open, so this one takes over closing it. */
    if (type == H5I_FILE && handle->file)
        LIST_EACH (link, &handle->file->postponed) {
            struct handle *closing = OWNER(link, struct handle, in_postponed);
            if (closing->type == H5I_FILE && closing->open_file == handle->open_file)
                closing->below = NULL;
        }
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
    const H5VL_wrap_class_t *below = wrap_below(handle->open_file);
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
