/* Datasets of every type, shape, layout, filter and fill rule. */
#include "steps.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct dataset *new_dataset(void)
{
    return world.dataset_count < MAX_DATASETS ? &world.datasets[world.dataset_count++] : NULL;
}

int free_name(int file)
{
    int first = (int)below(NAMES);
    for (int i = 0; i < NAMES; i++) {
        int name = (first + i) % NAMES;
        if (!world.links[name] && (file < 0 || file_of(name) == file))
            return name;
    }
    return -1;
}

static void choose_shape(struct dataset *dataset)
{
    static const int ranks[] = {1, 1, 1, 2, 2, 2, 3, 4};
    size_t bytes = dataset->layout == H5D_COMPACT ? 2048 : world.setting.bytes;
    hsize_t left = is_flat(dataset->type) ? bytes / dataset->type->size : 24;
    dataset->rank = dataset->layout != H5D_CHUNKED && one_in(40) ? 0 : ONE_OF(ranks);
    for (int i = dataset->rank - 1; i >= 0; i--) {
        hsize_t even = (hsize_t)pow((double)left, 1.0 / (i + 1));
        hsize_t size = i && one_in(8) ? between(1, 3) : between(even / 2 + 1, even + even / 2 + 1);
        dataset->dims[i] = dataset->limit[i] = size;
        left = MAX(left / size, 1);
    }
}

static void choose_chunks(struct dataset *dataset, hsize_t *max)
{
    static const hsize_t most_pieces[] = {0, 12, 4, 3, 2};
    for (int i = 0; i < dataset->rank; i++) {
        hsize_t limit = dataset->limit[i], pieces = between(1, most_pieces[dataset->rank]);
        dataset->chunk[i] = limit <= 12 && one_in(6) ? 1 : MAX(limit / pieces, 1);
        if (one_in(3))
            dataset->limit[i] = limit = limit / dataset->chunk[i] * dataset->chunk[i];
        bool extendible = i == 0 ? !one_in(4) : one_in(4);
        max[i] = extendible && !one_in(4) ? H5S_UNLIMITED : limit;
        dataset->swizzled |= i > 0 && max[i] == H5S_UNLIMITED;
        dataset->dims[i] = !extendible ? limit : i == 0 && one_in(2) ? 0 : between(1, limit);
    }
}

static void add_common_filters(struct dataset *dataset, hid_t dcpl)
{
    static const char *const orders[] = {"d",  "d",  "sd", "sd",  "sd",  "sdf", "s",  "f",
                                         "df", "fd", "ds", "fsd", "sfd", "dsf", "fs", "dd"};
    const char *order = ONE_OF(orders);
    unsigned level = one_in(2) ? 1 : below(10);
    NOTE("filters %s (shuffle, deflate %u, fletcher32)", order, level);
    for (const char *filter = order; *filter; filter++) {
        if (*filter == 's')
            H5Pset_shuffle(dcpl);
        else if (*filter == 'f')
            H5Pset_fletcher32(dcpl);
        else if (level == 4)
            H5Pset_filter(dcpl, H5Z_FILTER_DEFLATE, H5Z_FLAG_MANDATORY, 1, &level);
        else
            H5Pset_deflate(dcpl, level);
    }
    dataset->compressed = strchr(order, 'd');
}

static void add_filters(struct dataset *dataset, hid_t dcpl)
{
    unsigned kind = dataset->type->family == NUMBER ? below(10) : 9;
    if (kind == 0) {
        NOTE("nbit");
        H5Pset_nbit(dcpl);
    } else if (kind == 1) {
        bool integer = H5Tget_class(dataset->type->id) == H5T_INTEGER;
        int factor = (int)below(3) * (integer ? 3 : 1);
        NOTE("scaleoffset %d", factor);
        H5Pset_scaleoffset(dcpl, integer ? H5Z_SO_INT : H5Z_SO_FLOAT_DSCALE, factor);
        dataset->compressed = true;
    } else if (kind == 2 && H5Zfilter_avail(H5Z_FILTER_SZIP) > 0 &&
               product(dataset->rank, dataset->chunk) >= 128) {
        NOTE("szip");
        H5Pset_szip(dcpl, H5_SZIP_NN_OPTION_MASK, 8);
        dataset->compressed = true;
    } else {
        add_common_filters(dataset, dcpl);
    }
    dataset->filters = H5Pget_nfilters(dcpl);
    if (one_in(6)) {
        NOTE("partial edge chunks are not filtered");
        dataset->plain_edges = true;
        H5Pset_chunk_opts(dcpl, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
        /* In more than one dimension, native forgets to filter some edge chunks that growth fills.
         */
        dataset->rigid = dataset->rank > 1;
        if (dataset->rigid)
            memcpy(dataset->dims, dataset->limit, sizeof dataset->dims);
    }
}

static void choose_fill(const struct dataset *dataset, hid_t dcpl)
{
    static const char *const fill_names[] = {"alloc", "never", "ifset"};
    static const char *const allocation_names[] = {"default", "early", "late", "incremental"};
    H5D_fill_time_t fill_time = one_in(2) ? H5D_FILL_TIME_IFSET : (H5D_fill_time_t)below(3);
    H5D_alloc_time_t allocation = one_in(3) ? (H5D_alloc_time_t)below(4) : H5D_ALLOC_TIME_DEFAULT;
    bool has_value = is_flat(dataset->type) && one_in(2);
    bool unfilled = fill_time == H5D_FILL_TIME_NEVER
                        ? !dataset->filters || dataset->plain_edges
                        : dataset->layout == H5D_CONTIGUOUS && !has_value;
    if (unfilled && world.setting.frees_space)
        fill_time = H5D_FILL_TIME_ALLOC;
    /* Late allocation by a write of the whole extent leaves the rest of unfiltered chunks unfilled.
     */
    bool unsafe_late = allocation == H5D_ALLOC_TIME_LATE && dataset->layout == H5D_CHUNKED &&
                       (!dataset->filters || dataset->plain_edges);
    /* Growth reads an unfiltered edge chunk to filter it, even if there is none. */
    bool unsafe_growth = dataset->plain_edges && !dataset->rigid;
    if (dataset->layout == H5D_COMPACT || unsafe_late || unsafe_growth)
        allocation = H5D_ALLOC_TIME_EARLY;
    if (has_value) {
        unsigned char value[LARGEST_ELEMENT];
        values_make(dataset->type, value, 1, H5I_INVALID_HID);
        H5Pset_fill_value(dcpl, dataset->type->id, value);
    }
    NOTE("%s fill value, fill time %s, allocation %s", has_value ? "own" : "default",
         fill_names[fill_time], allocation_names[allocation]);
    H5Pset_fill_time(dcpl, fill_time);
    H5Pset_alloc_time(dcpl, allocation);
}

static hid_t make_room(int name)
{
    handle_close(&world.handles[name][0]);
    return root_of(name);
}

static void create_as(hid_t root, int name, struct dataset *dataset, const hsize_t *max, hid_t dcpl)
{
    hid_t type = H5Tcopy(dataset->type->id);
    hid_t space = H5Screate_simple(dataset->rank, dataset->dims, max);
    /* Native's strong close crashes on a committed type if the file is open twice. */
    if (one_in(10) && !world.mounted && world.setting.degree != H5F_CLOSE_STRONG) {
        dataset->committed = true;
        NOTE("a committed type");
        CALL(H5Tcommit_anon(root, type, H5P_DEFAULT, H5P_DEFAULT));
    }
    struct handle *handle = &world.handles[name][0];
    hid_t dapl = any_access_list(dataset);
    SAY("H5Dcreate %s %s %s max %s", path_of(name), dataset->type->name,
        tuple(dataset->rank, dataset->dims), tuple(dataset->rank, max));
    hid_t id = CALL(H5Dcreate2(root, path_of(name), type, space, H5P_DEFAULT, dcpl, dapl));
    if (id > 0) {
        dataset->file = file_of(name);
        *handle = (struct handle){id, name, world.links[name] = dataset};
    }
    H5Tclose(type);
    H5Sclose(space);
    H5Pclose(dcpl);
}

void create(int target)
{
    if (world.links[target])
        delete_link(target);
    struct dataset *dataset = world.links[target] ? NULL : new_dataset();
    if (!dataset)
        return;
    hid_t root = make_room(target);
    unsigned kind = below(32);
    dataset->layout = kind < 22 ? H5D_CHUNKED : kind < 31 ? H5D_CONTIGUOUS : H5D_COMPACT;
    dataset->type = any_file_type(world.setting.frees_space);
    choose_shape(dataset);

    hsize_t max[MAX_RANK];
    memcpy(max, dataset->dims, sizeof max);
    hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_layout(dcpl, dataset->layout);
    if (dataset->layout == H5D_CHUNKED) {
        choose_chunks(dataset, max);
        NOTE("chunks %s", tuple(dataset->rank, dataset->chunk));
        H5Pset_chunk(dcpl, dataset->rank, dataset->chunk);
        if (world.setting.frees_space && is_flat(dataset->type) && one_in(2))
            add_filters(dataset, dcpl);
    } else if (kind == 30 && is_flat(dataset->type)) {
        char raw_file[16];
        snprintf(raw_file, sizeof raw_file, "raw%d", world.dataset_count);
        NOTE("external");
        H5Pset_external(dcpl, raw_file, 0, H5F_UNLIMITED);
        dataset->external = true;
    } else {
        NOTE("%s", dataset->layout == H5D_COMPACT ? "compact" : "contiguous");
    }
    choose_fill(dataset, dcpl);
    create_as(root, target, dataset, max, dcpl);
}

/* A view in the first file of all that the target holds now, or of all the rows it will hold. */
void create_virtual(int target)
{
    struct dataset *source = world.links[target];
    int name = free_name(0);
    if (!source || name < 0 || source->layout == H5D_VIRTUAL || !is_flat(source->type) ||
        source->rank == 0 || product(source->rank, source->dims) == 0 || world.mounted)
        return;
    /* A source's name takes %-substitutions, as a family's does. And native opens another file
     * with a weak close degree, fails if that differs, and may then crash. */
    if (file_of(target) &&
        (world.setting.driver == DRIVER_FAMILY || world.setting.degree > H5F_CLOSE_WEAK))
        return;
    struct dataset *view = new_dataset();
    if (!view)
        return;
    hid_t root = make_room(name);
    *view = (struct dataset){.type = source->type, .layout = H5D_VIRTUAL, .rank = source->rank};
    struct box box = whole_box(source);
    hsize_t max[MAX_RANK];
    for (int i = 0; i < MAX_RANK; i++)
        view->dims[i] = view->limit[i] = max[i] = source->dims[i];
    if (source->layout == H5D_CHUNKED && one_in(2))
        max[0] = box.count[0] = H5S_UNLIMITED;

    hid_t space = H5Screate_simple(view->rank, view->dims, max);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, box.start, NULL, (hsize_t[]){1, 1, 1, 1}, box.count);
    hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE);
    NOTE("virtual, of %s in %s", path_of(target), file_name(file_of(target)));
    H5Pset_virtual(dcpl, space, file_of(target) ? file_name(1) : ".", path_of(target), space);
    H5Sclose(space);
    source->mapped = true;
    world.files[1].many_views |= file_of(target);
    create_as(root, name, view, max, dcpl);
}
