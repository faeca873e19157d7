#include "defer/conversion.h"

#include "base/memory.h"
#include "host/inspect.h"
#include "log/lattice.h"

#include <string.h>

enum {
    CONVERSIONS_KEPT = 64,
    FIELDS_MAX = 256,
    TYPE_COST = 600,   /* what HDF5 spends on a simple one */
    COMPLEX_CLASS = 11 /* H5T_COMPLEX in HDF5 2 */
};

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

/* A copy that H5Fget_obj_ids does not list, so the program cannot close it. */
static hid_t type_keep(const struct handle *handle, hid_t type)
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

static void conversions_free(struct conversion *conversion)
{
    for (struct conversion *next; conversion; conversion = next) {
        next = conversion->next;
        if (!conversion->identical)
            type_drop(conversion->memory_type);
        memory_free(conversion);
    }
}

static struct kind *latest_kind;

struct kind *kind_of(const struct handle *handle, hid_t type)
{
    bool native = lower_of(handle)->native;
    if (latest_kind && latest_kind->native == native &&
        inspect_same_type(type, latest_kind->type)) {
        latest_kind->references++;
        return latest_kind;
    }
    struct kind *kind = memory_zalloc(sizeof *kind);
    if (!kind || !type_is_plain(type, &kind->has_members) ||
        (kind->type = type_keep(handle, type)) < 0) {
        memory_free(kind);
        return NULL;
    }
    kind->references = 1;
    kind->native = native;
    return latest_kind = kind;
}

void kind_release(struct kind *kind)
{
    if (!kind || --kind->references)
        return;
    if (kind == latest_kind)
        latest_kind = NULL;
    conversions_free(kind->conversions);
    type_drop(kind->type);
    memory_free(kind);
}

static size_t values_bytes(const struct profile *profile, size_t memory_size, size_t elements)
{
    return (elements * max_u64(memory_size, profile->element) + 15) / 16 * 16;
}

size_t conversion_bytes(const struct profile *profile, const struct conversion *conversion,
                        size_t elements)
{
    size_t background = profile->kind->has_members && !conversion->identical ? profile->element : 0;
    return values_bytes(profile, conversion->memory_size, elements) + elements * background;
}

/* HDF5 converts a compound over what the file holds, so a byte is written exactly if it comes out
 * the same over two different backgrounds. Returns the number of fields, or -1. */
static int find_fields(const struct profile *profile, hid_t memory_type, size_t memory_size,
                       struct field *fields)
{
    size_t size = values_bytes(profile, memory_size, 1);
    unsigned char *first = memory_zalloc(3 * size), *second = first + size;
    int count = first ? 0 : -1;
    for (int pass = 0; pass < 2 && count == 0; pass++) {
        void *background = memset(second + size, pass ? 0xff : 0, size);
        if (h5.H5Tconvert(memory_type, profile->type, 1, pass ? second : first, background,
                          H5P_DEFAULT) < 0)
            count = -1;
    }
    for (uint32_t at = 0; at < profile->element && count >= 0; at++) {
        if (profile->kind->has_members && first[at] != second[at])
            continue;
        if (count && fields[count - 1].offset + fields[count - 1].size == at)
            fields[count - 1].size++;
        else if (count < FIELDS_MAX)
            fields[count++] = (struct field){at, 1};
        else
            count = -1;
    }
    memory_free(first);
    if (count == 1 && fields[0].size == profile->element)
        return 0;
    return count ? count : -1;
}

static struct conversion *learn(struct dataset *dataset, hid_t memory_type)
{
    const struct profile *profile = dataset->profile;
    const struct handle *handle = dataset_handle(dataset);
    struct field fields[FIELDS_MAX];
    bool identical = inspect_same_type(memory_type, profile->type), has_members;
    if (!identical && !type_is_plain(memory_type, &has_members))
        return NULL;
    size_t size = h5.H5Tget_size(memory_type);
    struct converter converter =
        identical ? (struct converter){0} : converter_between(memory_type, profile->type);
    int count = identical            ? 0
                : converter.function ? find_fields(profile, memory_type, size, fields)
                                     : -1;
    /* Part of an element can be written only by reading the rest. */
    bool possible = count == 0 || (count > 0 && lower_of(handle)->native);
    size_t fields_size = possible ? (size_t)count * sizeof *fields : 0;

    struct conversion *conversion = memory_alloc(sizeof *conversion + fields_size);
    hid_t kept = identical || !conversion ? profile->type : type_keep(handle, memory_type);
    if (!conversion || kept < 0) {
        memory_free(conversion);
        return NULL;
    }
    *conversion = (struct conversion){.memory_type = kept,
                                      .predefined = H5I_INVALID_HID,
                                      .memory_size = size,
                                      .identical = identical,
                                      .possible = possible,
                                      .converter = converter,
                                      .n_fields = possible ? (unsigned)count : 0};
    memcpy(conversion->fields, fields, fields_size);
    return conversion;
}

static const struct conversion *find_or_learn(struct dataset *dataset, hid_t memory_type)
{
    struct conversion **at = &dataset->profile->kind->conversions, *found = *at;
    while (found && found->predefined != memory_type)
        found = found->next;
    if (found && memory_type > 0)
        return found->possible ? found : NULL;

    if (!inspect_is_type(memory_type))
        return NULL;
    unsigned kept = 0;
    for (; *at && !inspect_same_type(memory_type, (*at)->memory_type); at = &(*at)->next)
        kept++;
    if (!*at) {
        struct quiet quiet = quiet_begin();
        if (kept == CONVERSIONS_KEPT) {
            at = &dataset->profile->kind->conversions;
            conversions_free(*at);
        }
        *at = learn(dataset, memory_type);
        quiet_end(quiet);
    }
    if (*at && memory_type <= *h5.last_predefined_type)
        (*at)->predefined = memory_type;
    return *at && (*at)->possible ? *at : NULL;
}

const struct conversion *conversion_from(struct dataset *dataset, hid_t memory_type)
{
    struct kind *kind = dataset->profile->kind;
    const struct conversion *found = find_or_learn(dataset, memory_type);
    if (!found || found->identical ||
        converter_is_current(found->converter, memory_type, kind->type))
        return found;
    conversions_free(kind->conversions);
    kind->conversions = NULL;
    return find_or_learn(dataset, memory_type);
}

bool conversion_apply(const struct profile *profile, const struct conversion *conversion,
                      size_t elements, unsigned char *values)
{
    if (conversion->identical)
        return true;
    size_t bytes = elements * profile->element;
    unsigned char *background = NULL;
    if (profile->kind->has_members)
        background =
            memset(values + values_bytes(profile, conversion->memory_size, elements), 0, bytes);
    if (inspect_convert(conversion->converter.path, conversion->memory_type, profile->type,
                        elements, values, background) < 0)
        return false;
    if (!conversion->n_fields || !background)
        return true;

    memcpy(background, values, bytes);
    size_t width = piece_width(
        &(struct piece){.n_fields = conversion->n_fields, .fields = conversion->fields});
    for (unsigned i = 0; i < conversion->n_fields; i++) {
        struct lattice lattice;
        lattice_init(&lattice, conversion->fields[i].size);
        lattice_add(&lattice, elements, width, profile->element);
        lattice_copy(&lattice, values, background + conversion->fields[i].offset);
        values += conversion->fields[i].size;
    }
    return true;
}
