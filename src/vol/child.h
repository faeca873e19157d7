/* Making and closing the handles that need nothing but a wrapper. */
#pragma once

#include "vol/barrier.h"

/* Calls a callback that makes an object in `parent`, and wraps the result. */
#define CHILD(parent, type, member, ...)                                                           \
    __extension__({                                                                                \
        barrier_before(parent, OBJECT_OPEN, 0);                                                    \
        struct handle *child = handle_new((parent)->origin, type);                                 \
        child ? handle_adopt(child,                                                                \
                             BELOW_OBJECT(lower_of(parent), member, (parent)->below, __VA_ARGS__)) \
              : NULL;                                                                              \
    })

static inline herr_t closed(struct handle *handle, herr_t status)
{
    if (status >= 0)
        handle_free(handle);
    return status;
}

#define CLOSE(handle, member, dxpl)                                                                \
    closed(handle, BELOW(lower_of(handle), member, (handle)->below, dxpl, NULL))
