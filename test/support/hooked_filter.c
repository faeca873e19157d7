#include "hooked_filter.h"

#include "check.h"
#include "hook.h"

/* The connector merges only under filters that it knows to be lossless, so borrow the number. */
enum {
    SNAPPY = 32003
};

static size_t invert(unsigned flags, size_t count, const unsigned values[], size_t size,
                     size_t *capacity, void **buffer)
{
    (void)flags, (void)count, (void)values, (void)capacity;
    hook_reach(IN_FILTER);
    unsigned char *bytes = *buffer;
    for (size_t i = 0; i < size; i++)
        bytes[i] = ~bytes[i];
    return size;
}

void use_hooked_filter(hid_t dcpl)
{
    static const H5Z_class2_t filter = {H5Z_CLASS_T_VERS,     SNAPPY,
                                        .encoder_present = 1, .decoder_present = 1,
                                        .name = "hooked",     .filter = invert};
    MUST(H5Zregister(&filter));
    MUST(H5Pset_filter(dcpl, SNAPPY, H5Z_FLAG_MANDATORY, 0, NULL));
}
