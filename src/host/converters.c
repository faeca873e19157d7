#include "host/converters.h"

#include "host/inspect.h"

/* Each hard registration tells the conversion that does nothing to recalculate. It never does. */
static H5T_cdata_t *sentinel;

static uint64_t registrations_seen(void)
{
    static uint64_t seen;
    seen += sentinel->recalc;
    sentinel->recalc = false;
    return seen;
}

static bool all_are_own(hid_t from, hid_t to);

static bool consume_own(hid_t from, hid_t to)
{
    bool own = all_are_own(from, to);
    h5.H5Tclose(from);
    h5.H5Tclose(to);
    return own;
}

static bool members_are_own(hid_t from, hid_t to)
{
    bool own = true;
    for (int i = h5.H5Tget_nmembers(from); own && i-- > 0;) {
        char *name = h5.H5Tget_member_name(from, (unsigned)i);
        int match = name ? h5.H5Tget_member_index(to, name) : -1;
        own = name && (match < 0 || consume_own(h5.H5Tget_member_type(from, (unsigned)i),
                                                h5.H5Tget_member_type(to, (unsigned)match)));
        h5.H5free_memory(name);
    }
    return own;
}

static bool all_are_own(hid_t from, hid_t to)
{
    if (!host_owns((const void *)h5.H5Tfind(from, to, &(H5T_cdata_t *){NULL})))
        return false;
    H5T_class_t from_class = h5.H5Tget_class(from), to_class = h5.H5Tget_class(to);
    if (from_class == H5T_COMPOUND && to_class == H5T_COMPOUND)
        return members_are_own(from, to);
    if (from_class == H5T_ARRAY && to_class == H5T_ARRAY)
        return consume_own(h5.H5Tget_super(from), h5.H5Tget_super(to));
    if (from_class != H5T_ENUM || to_class == H5T_ENUM)
        return true;
    hid_t base = h5.H5Tget_super(from);
    bool own = all_are_own(base, to);
    h5.H5Tclose(base);
    return own;
}

struct converter converter_between(hid_t from, hid_t to)
{
    if (!h5.H5Tfind(*h5.byte_type, *h5.byte_type, &sentinel) || !all_are_own(from, to))
        return (struct converter){0};
    H5T_cdata_t *state = NULL;
    H5T_conv_t function = h5.H5Tfind(from, to, &state);
    return (struct converter){function, state, inspect_conversion_path(from, to),
                              registrations_seen()};
}

bool converter_is_current(struct converter converter, hid_t from, hid_t to)
{
    H5T_cdata_t *state = NULL;
    return converter.registrations == registrations_seen() &&
           converter.function == h5.H5Tfind(from, to, &state) && converter.state == state;
}
