/* Passing a callback on below. None gives a request token: all complete at once. */
#pragma once

#include "vol/barrier.h"
#include "vol/callbacks.h"

/* Forwards an operation on `handle`, after what it can see has been drained. */
#define GUARDED(handle, callback, operation, member, ...)                                          \
    __extension__({                                                                                \
        const struct rule *rule = barrier_enter(handle, callback, (int)(operation));               \
        struct file *guarded = (handle)->file;                                                     \
        rule ? barrier_leave(rule, guarded, BELOW(handle, member, __VA_ARGS__, dxpl, NULL)) : -1;  \
    })

/* Makes an object in `parent`, and wraps it. */
#define CHILD(parent, type, member, ...)                                                           \
    __extension__({                                                                                \
        barrier_before(parent, METADATA_ONLY, 0);                                                  \
        struct handle *child = handle_new((parent)->open_file, type);                              \
        child ? handle_adopt(                                                                      \
                    child, BELOW_OBJECT(parent, member, (parent)->below, __VA_ARGS__, dxpl, NULL)) \
              : NULL;                                                                              \
    })

/* These define a callback that does nothing else. `parameters` are those between the object and the
 * transfer list, and their names follow. */
#define LIST(...) __VA_ARGS__
#define DEFINE(result, name, parameters, value)                                                    \
    static result name(void *object, LIST parameters, hid_t dxpl, void **request)                  \
    {                                                                                              \
        struct handle *handle = object;                                                            \
        return value;                                                                              \
    }
#define FORWARDS(name, member, callback, operation, parameters, ...)                               \
    DEFINE(herr_t, name, parameters,                                                               \
           GUARDED(handle, callback, operation, member, handle->below, __VA_ARGS__))
#define MAKES(name, member, type, parameters, ...)                                                 \
    DEFINE(void *, name, (LOCATION, const char *link, LIST parameters),                            \
           CHILD(handle, type, member, where, link, __VA_ARGS__))
#define CLOSES(name, member)                                                                       \
    static herr_t name(void *object, hid_t dxpl, void **request)                                   \
    {                                                                                              \
        struct handle *handle = object;                                                            \
        herr_t status = BELOW(handle, member, handle->below, dxpl, NULL);                          \
        if (status >= 0)                                                                           \
            handle_free(handle);                                                                   \
        return status;                                                                             \
    }
#define LOCATION const H5VL_loc_params_t *where
