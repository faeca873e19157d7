#include "vol/forward.h"

/* Where a call has two locations, H5L_SAME_LOC makes one of them NULL. */
static void *below_or_null(const struct handle *handle)
{
    return handle ? handle->below : NULL;
}

static bool have_same_lower(const struct handle *one, const struct handle *other)
{
    return !one || !other || lower_is_same(lower_of(one), lower_of(other));
}

static herr_t link_create(H5VL_link_create_args_t *args, void *object, LOCATION, hid_t lcpl,
                          hid_t lapl, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    H5VL_link_create_args_t below = *args;
    if (args->op_type == H5VL_LINK_CREATE_HARD) {
        if (!have_same_lower(object, args->args.hard.curr_obj))
            return -1;
        below.args.hard.curr_obj = below_or_null(args->args.hard.curr_obj);
        handle = object ? object : args->args.hard.curr_obj;
    }
    return GUARDED(handle, METADATA_ONLY, 0, link_cls.create, &below, below_or_null(object), where,
                   lcpl, lapl);
}

#define RELINKS(name, member, callback)                                                            \
    static herr_t name(void *source, const H5VL_loc_params_t *from, void *target,                  \
                       const H5VL_loc_params_t *to, hid_t lcpl, hid_t lapl, hid_t dxpl,            \
                       void **request)                                                             \
    {                                                                                              \
        struct handle *handle = source ? source : target;                                          \
        if (!have_same_lower(source, target))                                                      \
            return -1;                                                                             \
        return GUARDED(handle, callback, 0, member, below_or_null(source), from,                   \
                       below_or_null(target), to, lcpl, lapl);                                     \
    }

RELINKS(link_copy, link_cls.copy, METADATA_ONLY)
RELINKS(link_move, link_cls.move, LINK_MOVE)
FORWARDS(link_get, link_cls.get, METADATA_ONLY, 0, (LOCATION, H5VL_link_get_args_t *args), where,
         args)
FORWARDS(link_specific, link_cls.specific, LINK_SPECIFIC, args->op_type,
         (LOCATION, H5VL_link_specific_args_t *args), where, args)
FORWARDS(link_optional, link_cls.optional, UNKNOWN_OPTIONAL, args->op_type,
         (LOCATION, H5VL_optional_args_t *args), where, args)

const H5VL_link_class_t link_callbacks = {
    .create = link_create,
    .copy = link_copy,
    .move = link_move,
    .get = link_get,
    .specific = link_specific,
    .optional = link_optional,
};
