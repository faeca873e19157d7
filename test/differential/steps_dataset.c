/* Everything that can be asked of an open dataset. */
#include "steps.h"

#include <stdlib.h>
#include <string.h>

void read_part(struct handle *handle)
{
    hsize_t most = small_amount(handle->dataset) * between(1, 16);
    struct selection file =
        one_in(8) ? select_whole(handle->dataset) : select_anything(handle, most);
    transfer(READ, handle, any_memory_type(handle->dataset), file);
}

void read_all(struct handle *handle)
{
    read_whole(handle);
}

void close_dataset(struct handle *handle)
{
    handle_close(handle);
}

static void describe_lists(hid_t id)
{
    size_t slots, bytes;
    double weight;
    hid_t dapl = CALL(H5Dget_access_plist(id)), dcpl = CALL(H5Dget_create_plist(id));
    if (OK(H5Pget_chunk_cache(dapl, &slots, &bytes, &weight))) {
        VALUE(slots);
        VALUE(bytes);
    }
    VALUE(H5Pget_efile_prefix(dapl, NULL, 0));
    VALUE(H5Pget_layout(dcpl));
    VALUE(H5Pget_nfilters(dcpl));
    release(&dapl);
    release(&dcpl);
}

void describe(struct handle *handle)
{
    char text[64] = "";
    H5O_info2_t info;
    SAY("describe d%d", handle->name);
    observe_extent(handle);
    CALL(H5Iget_name(handle->id, text, sizeof text));
    observe_text("H5Iget_name", text);
    CALL(H5Fget_name(handle->id, text, sizeof text));
    observe_text("H5Fget_name", text);
    hid_t type = CALL(H5Dget_type(handle->id));
    VALUE(H5Tcommitted(type));
    VALUE(H5Tequal(type, handle->dataset->type->id));
    release(&type);
    describe_lists(handle->id);
    if (OK(H5Oget_info3(handle->id, &info, one_in(2) ? H5O_INFO_BASIC : H5O_INFO_ALL)))
        VALUE(info.rc);
}

static void observe_stored_size(const struct dataset *dataset, hsize_t size)
{
    /* Native gives 0 for a dataset's only chunk while that is in its cache. */
    if (dataset->layout == H5D_CHUNKED &&
        product(dataset->rank, dataset->chunk) >= product(dataset->rank, dataset->limit))
        return;
    VALUE(dataset->compressed ? size > 0 : size);
}

void query_storage(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    H5D_space_status_t status;
    H5O_native_info_t info;
    hsize_t size;
    unsigned kind = below(5);
    if (kind == 0) {
        SAY("H5Dget_space_status d%d", handle->name);
        if (OK(H5Dget_space_status(handle->id, &status)))
            VALUE(status);
    } else if (kind == 1) {
        SAY("H5Dget_offset d%d", handle->name);
        VALUE(H5Dget_offset(handle->id) == HADDR_UNDEF);
    } else if (kind == 2) {
        /* The index's size depends on which chunks native's cache has let go of. */
        SAY("H5Oget_native_info d%d", handle->name);
        CALL(H5Oget_native_info(handle->id, &info, H5O_NATIVE_INFO_ALL));
    } else if (dataset->type->family == SEQUENCE && dataset->rank > 0) {
        SAY("H5Dvlen_get_buf_size d%d", handle->name);
        hid_t space = H5Dget_space(handle->id);
        if (OK(H5Dvlen_get_buf_size(handle->id, dataset->type->id, space, &size)))
            VALUE(size);
        H5Sclose(space);
    } else {
        SAY("H5Dget_storage_size d%d", handle->name);
        observe_stored_size(dataset, H5Dget_storage_size(handle->id));
    }
}

static bool any_chunk(const struct dataset *dataset, hsize_t *offset)
{
    if (dataset->layout != H5D_CHUNKED || product(dataset->rank, dataset->dims) == 0)
        return false;
    for (int i = 0; i < dataset->rank; i++)
        offset[i] = below(dataset->dims[i]) / dataset->chunk[i] * dataset->chunk[i];
    return true;
}

static int observe_chunk(const hsize_t *offset, unsigned mask, haddr_t address, hsize_t size,
                         void *data)
{
    const struct dataset *dataset = data;
    observe_bytes("chunk offset", offset, dataset->rank * sizeof *offset);
    VALUE(address == HADDR_UNDEF);
    observe_stored_size(dataset, size);
    if (size)
        VALUE(mask);
    return H5_ITER_CONT;
}

void query_chunks(struct handle *handle)
{
    hsize_t offset[MAX_RANK] = {0}, size = 0;
    haddr_t address = 0;
    unsigned mask = 0, kind = below(5);
    hid_t id = handle->id;
    if (!any_chunk(handle->dataset, offset) || kind == 0) {
        SAY("H5Dget_num_chunks d%d", handle->name);
        if (OK(H5Dget_num_chunks(id, H5S_ALL, &size)))
            VALUE(size);
    } else if (kind == 1) {
        SAY("H5Dchunk_iter d%d", handle->name);
        CALL(H5Dchunk_iter(id, H5P_DEFAULT, observe_chunk, handle->dataset));
    } else if (kind == 2) {
        SAY("H5Dget_chunk_info d%d", handle->name);
        if (OK(H5Dget_chunk_info(id, H5S_ALL, below(4), offset, &mask, &address, &size)))
            observe_chunk(offset, mask, address, size, handle->dataset);
    } else if (kind == 3) {
        SAY("H5Dget_chunk_info_by_coord d%d %s", handle->name,
            tuple(handle->dataset->rank, offset));
        if (OK(H5Dget_chunk_info_by_coord(id, offset, &mask, &address, &size)))
            observe_chunk(offset, mask, address, size, handle->dataset);
    } else {
        SAY("H5Dget_chunk_storage_size d%d %s", handle->name, tuple(handle->dataset->rank, offset));
        if (OK(H5Dget_chunk_storage_size(id, offset, &size)))
            observe_stored_size(handle->dataset, size);
    }
}

static size_t chunk_bytes(const struct dataset *dataset)
{
    return product(dataset->rank, dataset->chunk) * dataset->type->size;
}

static size_t chunk_room(const struct dataset *dataset)
{
    return 2 * chunk_bytes(dataset) + 256;
}

/* Returns the stored size, or 0 if there is no such chunk or it skipped a filter. */
static hsize_t read_raw(struct handle *handle, void *bytes)
{
    const struct dataset *dataset = handle->dataset;
    hsize_t offset[MAX_RANK], stored;
    uint32_t mask = 0;
    if (!any_chunk(dataset, offset) || !is_flat(dataset->type))
        return 0;
    SAY("H5Dread_chunk d%d %s", handle->name, tuple(dataset->rank, offset));
#if H5_VERSION_GE(2, 0, 0)
    size_t room = chunk_room(dataset);
    bool found = OK(H5Dread_chunk2(handle->id, H5P_DEFAULT, offset, &mask, bytes, &room));
#else
    bool found = OK(H5Dread_chunk(handle->id, H5P_DEFAULT, offset, &mask, bytes));
#endif
    if (!found || !OK(H5Dget_chunk_storage_size(handle->id, offset, &stored)))
        return 0;
    if (!dataset->compressed && !dataset->type->padded)
        observe_bytes("raw chunk", bytes, stored);
    return VALUE(mask) ? 0 : stored;
}

void read_chunk(struct handle *handle)
{
    void *bytes = malloc(chunk_room(handle->dataset));
    read_raw(handle, bytes);
    free(bytes);
}

/* Plain values, or a copy of a filtered chunk. No mask: native may go on using a chunk's old one.
 */
void write_chunk(struct handle *handle)
{
    const struct dataset *dataset = handle->dataset;
    hsize_t offset[MAX_RANK], size = chunk_bytes(dataset);
    if (!any_chunk(dataset, offset) || !is_flat(dataset->type) || dataset->plain_edges ||
        world.files[dataset->file].read_only)
        return;
    void *bytes = malloc(chunk_room(dataset));
    if (dataset->filters) {
        size = read_raw(handle, bytes);
        for (int i = 0; i < 4; i++)
            transfer(WRITE, handle, dataset->type, select_anything(handle, small_amount(dataset)));
    } else {
        values_make(dataset->type, bytes, product(dataset->rank, dataset->chunk), handle->id);
    }
    if (size) {
        SAY("H5Dwrite_chunk d%d %s", handle->name, tuple(dataset->rank, offset));
        CALL(H5Dwrite_chunk(handle->id, H5P_DEFAULT, 0, offset, size, bytes));
    }
    free(bytes);
}

void flush_dataset(struct handle *handle)
{
    static const struct {
        const char *name;
        herr_t (*call)(hid_t);
    } calls[] = {{"H5Dflush", H5Dflush},
                 {"H5Oflush", H5Oflush},
                 {"H5Drefresh", H5Drefresh},
                 {"H5Orefresh", H5Orefresh},
                 {"H5Dformat_convert", H5Dformat_convert}};
    /* Converting a dataset with filtered chunks in the cache frees their space twice. */
    bool no_convert = handle->dataset->filters || handle->dataset->swizzled ||
                      world.files[handle->dataset->file].read_only;
    size_t choice = below(COUNT_OF(calls) - no_convert);
    if (world.mistagged)
        return;
    SAY("%s d%d", calls[choice].name, handle->name);
    observe_status(calls[choice].name, calls[choice].call(handle->id));
}

static hid_t open_attribute(hid_t id, const struct type *type)
{
    if (VALUE(H5Aexists(id, type->name)) > 0)
        return CALL(H5Aopen(id, type->name, H5P_DEFAULT));
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t attribute = CALL(H5Acreate2(id, type->name, type->id, scalar, H5P_DEFAULT, H5P_DEFAULT));
    H5Sclose(scalar);
    return attribute;
}

static herr_t visit_attribute(hid_t id, const char *name, const H5A_info_t *info, void *unused)
{
    (void)info, (void)unused;
    observe_text("attribute visited", name);
    hid_t attribute = CALL(H5Aopen(id, name, H5P_DEFAULT));
    release(&attribute);
    return 0;
}

/* For a type with pointers, native calls the connector while it has the object's header pinned. */
void use_attribute(struct handle *handle)
{
    /* SWMR allows no new attributes either: native's cache then fails, or corrupts the heap. */
    if (world.swmr)
        return;
    const struct type *type = any_attribute_type(world.setting.frees_space);
    max_align_t value[LARGEST_ELEMENT];
    SAY("read, write and list attributes of d%d: %s", handle->name, type->name);
    hid_t attribute = open_attribute(handle->id, type);
    values_prepare_read(type, value, 1);
    CALL(H5Aread(attribute, type->id, value));
    values_observe(type, value, 1);
    values_make(type, value, 1, handle->id);
    CALL(H5Awrite(attribute, type->id, value));
    values_ruin(type, value, 1);
    release(&attribute);
    CALL(H5Aiterate2(handle->id, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, NULL));
}

void keep_bystander(struct handle *handle)
{
    unsigned kind = below(3);
    release(&world.bystander);
    SAY("keep %s open", kind == 0 ? "an attribute" : kind == 1 ? "the type" : "the root group");
    hid_t id = kind == 0   ? open_attribute(handle->id, any_attribute_type(false))
               : kind == 1 ? CALL(H5Dget_type(handle->id))
                           : CALL(H5Gopen2(handle->id, "/", H5P_DEFAULT));
    world.bystander = MAX(id, 0);
}

void use_file_of_dataset(struct handle *handle)
{
    unsigned intent;
    SAY("H5Iget_file_id d%d", handle->name);
    hid_t file = CALL(H5Iget_file_id(handle->id));
    if (OK(H5Fget_intent(file, &intent)))
        VALUE(intent);
    VALUE(H5Fget_obj_count(file, H5F_OBJ_DATASET));
    if (one_in(3)) {
        SAY("H5Fflush on it");
        CALL(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    release(&file);
}
