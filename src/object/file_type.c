#include "object/file_type.h"

#include "base/memory.h"
#include "host/inspect.h"

enum {
    TYPE_COST = 600,   /* what HDF5 spends on a simple one */
    COMPLEX_CLASS = 11 /* H5T_COMPLEX in HDF5 2 */
};

unsigned conversions_pins;

static bool consume_plain(hid_t type, bool *has_members)
{
    if (type < 0)
        return false;
    bool plain = type_is_plain(type, has_members);
    h5.H5Tclose(type);
    return plain;
}

bool type_is_plain(hid_t type, bool *has_members)
{
    switch ((int)h5.H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_FLOAT:
    case H5T_BITFIELD:
    case H5T_OPAQUE:
    case H5T_ENUM:
    case COMPLEX_CLASS:
        return true;
    case H5T_STRING:
        return h5.H5Tis_variable_str(type) == 0;
    case H5T_ARRAY:
        return consume_plain(h5.H5Tget_super(type), has_members);
    case H5T_COMPOUND:
        *has_members = true;
        for (int i = h5.H5Tget_nmembers(type); i-- > 0;)
            if (!consume_plain(h5.H5Tget_member_type(type, (unsigned)i), has_members))
                return false;
        return true;
    default:
        return false;
    }
}

hid_t type_keep(const struct handle *handle, hid_t type)
{
    /* The file is used only for types that are not plain. */
    hid_t kept = h5.H5VLget_file_type(handle->below, lower_of(handle)->id, type);
    if (kept >= 0)
        memory_charge(TYPE_COST);
    return kept;
}

static void type_drop(hid_t kept)
{
    h5.H5Tclose(kept);
    memory_refund(TYPE_COST);
}

void file_type_forget_conversions(struct file_type *file_type)
{
    for (struct conversion *gone; (gone = file_type->conversions);) {
        file_type->conversions = gone->next;
        if (!gone->identical)
            type_drop(gone->memory_type);
        memory_free(gone);
    }
}

static struct file_type *latest;

struct file_type *file_type_of(const struct handle *handle, hid_t type)
{
    bool native = lower_of(handle)->native;
    if (latest && latest->native == native && inspect_same_type(type, latest->id)) {
        latest->references++;
        return latest;
    }
    struct file_type *file_type = memory_zalloc(sizeof *file_type);
    if (!file_type || !type_is_plain(type, &file_type->has_members) ||
        (file_type->id = type_keep(handle, type)) < 0) {
        memory_free(file_type);
        return NULL;
    }
    file_type->references = 1;
    file_type->native = native;
    return latest = file_type;
}

void file_type_release(struct file_type *file_type)
{
    if (!file_type || --file_type->references)
        return;
    if (file_type == latest)
        latest = NULL;
    file_type_forget_conversions(file_type);
    type_drop(file_type->id);
    memory_free(file_type);
}
