#include "request/conversion.h"

#include "base/memory.h"
#include "host/inspect.h"
#include "log/lattice.h"

#include <string.h>

enum {
    CONVERSIONS_KEPT = 64,
    FIELDS_MAX = 256
};

static size_t values_bytes(const struct layout *layout, size_t memory_size, size_t elements)
{
    return (elements * max_u64(memory_size, layout->element) + 15) / 16 * 16;
}

size_t conversion_bytes(const struct layout *layout, const struct conversion *conversion,
                        size_t elements)
{
    size_t background =
        layout->file_type->has_members && !conversion->identical ? layout->element : 0;
    return values_bytes(layout, conversion->memory_size, elements) + elements * background;
}

/* HDF5 converts a compound over what the file holds, so a byte is written exactly if it comes out
 * the same over two different backgrounds. Returns the number of fields, or -1. */
static int find_fields(const struct layout *layout, hid_t memory_type, size_t memory_size,
                       struct field *fields)
{
    size_t size = values_bytes(layout, memory_size, 1);
    unsigned char *first = memory_zalloc(3 * size), *second = first + size;
    int count = first ? 0 : -1;
    for (int pass = 0; pass < 2 && count == 0; pass++) {
        void *background = memset(second + size, pass ? 0xff : 0, size);
        if (h5.H5Tconvert(memory_type, layout->type, 1, pass ? second : first, background,
                          H5P_DEFAULT) < 0)
            count = -1;
    }
    for (uint32_t at = 0; at < layout->element && count >= 0; at++) {
        if (layout->file_type->has_members && first[at] != second[at])
            continue;
        if (count && fields[count - 1].offset + fields[count - 1].size == at)
            fields[count - 1].size++;
        else if (count < FIELDS_MAX)
            fields[count++] = (struct field){at, 1};
        else
            count = -1;
    }
    memory_free(first);
    if (count == 1 && fields[0].size == layout->element)
        return 0;
    return count ? count : -1;
}

static struct conversion *learn(struct dataset *dataset, hid_t memory_type)
{
    const struct layout *layout = dataset->layout;
    const struct handle *handle = dataset_handle(dataset);
    struct field fields[FIELDS_MAX];
    bool identical = inspect_same_type(memory_type, layout->type), has_members;
    if (!identical && !type_is_plain(memory_type, &has_members))
        return NULL;
    size_t size = h5.H5Tget_size(memory_type);
    struct converter converter =
        identical ? (struct converter){0} : converter_between(memory_type, layout->type);
    int count = identical            ? 0
                : converter.function ? find_fields(layout, memory_type, size, fields)
                                     : -1;
    /* Part of an element can be written only by reading the rest. */
    bool possible = count == 0 || (count > 0 && lower_of(handle)->native);
    size_t fields_size = possible ? (size_t)count * sizeof *fields : 0;

    struct conversion *conversion = memory_alloc(sizeof *conversion + fields_size);
    hid_t kept = identical || !conversion ? layout->type : type_keep(handle, memory_type);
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
    struct conversion **at = &dataset->layout->file_type->conversions, *found = *at;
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
        if (kept >= CONVERSIONS_KEPT && !conversions_pins) {
            at = &dataset->layout->file_type->conversions;
            file_type_forget_conversions(dataset->layout->file_type);
        }
        QUIETLY(*at = learn(dataset, memory_type));
    }
    if (*at && memory_type <= *h5.last_predefined_type)
        (*at)->predefined = memory_type;
    return *at && (*at)->possible ? *at : NULL;
}

const struct conversion *conversion_from(struct dataset *dataset, hid_t memory_type)
{
    const struct conversion *found = find_or_learn(dataset, memory_type);
    if (!found || found->identical ||
        converter_is_current(found->converter, memory_type, dataset->layout->type))
        return found;
    if (conversions_pins)
        return NULL;
    file_type_forget_conversions(dataset->layout->file_type);
    return find_or_learn(dataset, memory_type);
}

bool conversion_apply(const struct layout *layout, const struct conversion *conversion,
                      size_t elements, unsigned char *values)
{
    if (conversion->identical)
        return true;
    size_t bytes = elements * layout->element;
    unsigned char *background = NULL;
    if (layout->file_type->has_members)
        background =
            memset(values + values_bytes(layout, conversion->memory_size, elements), 0, bytes);
    if (inspect_convert(conversion->converter.path, conversion->memory_type, layout->type, elements,
                        values, background) < 0)
        return false;
    if (!conversion->n_fields || !background)
        return true;

    memcpy(background, values, bytes);
    size_t width = piece_width(
        &(struct piece){.n_fields = conversion->n_fields, .fields = conversion->fields});
    for (unsigned i = 0; i < conversion->n_fields; i++) {
        struct lattice lattice;
        lattice_init(&lattice, conversion->fields[i].size);
        lattice_add(&lattice, elements, width, layout->element);
        lattice_copy(&lattice, values, background + conversion->fields[i].offset);
        values += conversion->fields[i].size;
    }
    return true;
}
