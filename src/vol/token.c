/* Where the connector below has no callback for tokens, these do what HDF5 would do. */
#include "object/handle.h"
#include "vol/callbacks.h"

#include <string.h>

static herr_t token_compare(void *object, const H5O_token_t *a, const H5O_token_t *b, int *order)
{
    const struct handle *handle = object;
    const H5VL_token_class_t *below = &lower_of(handle)->class->token_cls;
    if (below->cmp)
        return below->cmp(handle->below, a, b, order);
    *order = memcmp(a, b, sizeof *a);
    return 0;
}

static herr_t token_to_text(void *object, H5I_type_t type, const H5O_token_t *token, char **text)
{
    const struct handle *handle = object;
    const H5VL_token_class_t *below = &lower_of(handle)->class->token_cls;
    *text = NULL;
    return below->to_str ? below->to_str(handle->below, type, token, text) : 0;
}

static herr_t token_from_text(void *object, H5I_type_t type, const char *text, H5O_token_t *token)
{
    const struct handle *handle = object;
    const H5VL_token_class_t *below = &lower_of(handle)->class->token_cls;
    memset(token, 0xff, sizeof *token);
    return below->from_str ? below->from_str(handle->below, type, text, token) : 0;
}

const H5VL_token_class_t token_callbacks = {
    .cmp = token_compare,
    .to_str = token_to_text,
    .from_str = token_from_text,
};
