/* The many ways to open and close a dataset, and its extent. */
#include "world.h"

#include <stdio.h>
#include <string.h>

hid_t root_of(int name)
{
    if (world.mounted)
        return world.files[0].id;
    hid_t second_id = world.files[file_of(name)].second_id;
    return second_id && one_in(2) ? second_id : file_id(file_of(name));
}

static const char *path_through(const char *group, int name)
{
    static char paths[4][32];
    static unsigned turn;
    char *path = paths[turn++ % 4];
    snprintf(path, sizeof *paths, "%s/%s/d%d", world.mounted && file_of(name) ? "/mnt" : "", group,
             name);
    return path;
}

const char *path_of(int name)
{
    return path_through("g", name);
}

hid_t any_access_list(const struct dataset *dataset)
{
    static hid_t lists[3];
    static const char *const meanings[] = {"no chunk cache", "a small chunk cache",
                                           "an external prefix"};
    if (!lists[0]) {
        for (int i = 0; i < 3; i++)
            lists[i] = H5Pcreate(H5P_DATASET_ACCESS);
        H5Pset_chunk_cache(lists[0], 0, 0, 1);
        H5Pset_chunk_cache(lists[1], 3, 2048, 0);
        H5Pset_efile_prefix(lists[2], ".");
    }
    if (!one_in(5))
        return H5P_DEFAULT;
    size_t choice = below(dataset->layout == H5D_VIRTUAL ? 2 : 3);
    NOTE("with %s", meanings[choice]);
    return lists[choice];
}

static hid_t open_through_group(hid_t root, int name)
{
    char group_path[32];
    snprintf(group_path, sizeof group_path, "%s", path_of(name));
    char *leaf = strrchr(group_path, '/');
    *leaf++ = '\0';
    SAY("H5Gopen %s, H5Dopen %s, H5Gclose", group_path, leaf);
    hid_t group = CALL(H5Gopen2(root, group_path, H5P_DEFAULT));
    hid_t id = CALL(H5Dopen2(group, leaf, H5P_DEFAULT));
    CALL(H5Gclose(group));
    return id;
}

static hid_t open_by_token(hid_t root, int name)
{
    H5O_info2_t info;
    SAY("H5Oopen_by_token %s", path_of(name));
    if (!OK(H5Oget_info_by_name3(root, path_of(name), &info, H5O_INFO_BASIC, H5P_DEFAULT)))
        return H5I_INVALID_HID;
    return CALL(H5Oopen_by_token(root, info.token));
}

static hid_t open_by_reference(hid_t root, int name)
{
    H5R_ref_t reference;
    SAY("H5Ropen_object %s", path_of(name));
    if (!OK(H5Rcreate_object(root, path_of(name), H5P_DEFAULT, &reference)))
        return H5I_INVALID_HID;
    hid_t id = CALL(H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT));
    CALL(H5Rdestroy(&reference));
    return id;
}

static hid_t open_by_external_link(int name)
{
    hid_t first = file_id(0);
    world.files[1].many_views = true;
    SAY("H5Dopen %s, by an external link in %s", path_through("ext", name), file_name(0));
    if (VALUE(H5Lexists(first, "ext", H5P_DEFAULT)) == 0)
        CALL(H5Lcreate_external(file_name(1), "/g", first, "ext", H5P_DEFAULT, H5P_DEFAULT));
    return CALL(H5Dopen2(first, path_through("ext", name), H5P_DEFAULT));
}

static hid_t open_somehow(int name)
{
    hid_t root = root_of(name);
    unsigned way = below(16);
    if (way == 0 && !world.mounted)
        return open_by_token(root, name);
    if (way == 1 && !world.mounted)
        return open_by_reference(root, name);
    if (way < 5 && !world.mounted && file_of(name))
        return open_by_external_link(name);
    if (way < 6)
        return open_through_group(root, name);
    if (way < 8) {
        SAY("H5Oopen %s", path_of(name));
        return CALL(H5Oopen(root, path_of(name), H5P_DEFAULT));
    }
    const char *path = way == 8 ? path_through("soft", name) : path_of(name) + (way == 9);
    hid_t dapl = any_access_list(world.links[name]);
    SAY("H5Dopen %s", path);
    return CALL(H5Dopen2(root, path, dapl));
}

bool handle_open(struct handle *handle, int name)
{
    /* Such a type points into the first opener's view of the file, and dangles once that closes. */
    const struct dataset *dataset = world.links[name];
    if (dataset && (dataset->committed || !is_flat(dataset->type)))
        close_handles_of(dataset);
    hid_t id = dataset ? open_somehow(name) : H5I_INVALID_HID;
    *handle = (struct handle){MAX(id, 0), name, world.links[name]};
    return id > 0;
}

struct handle *handle_for(int name)
{
    struct handle *pair = world.handles[name];
    struct handle *handle = &pair[one_in(pair[1].id ? 2 : 12)];
    if (handle != pair)
        NOTE("second handle");
    if (!handle->id && !handle_open(handle, name))
        return NULL;
    if (handle->dataset->layout == H5D_VIRTUAL)
        observe_extent(handle); /* it may follow its source */
    return handle;
}

void handle_close(struct handle *handle)
{
    if (!handle->id)
        return;
    SAY("close d%d%s", handle->name, handle == &world.handles[handle->name][1] ? ", second" : "");
    unsigned way = below(4);
    if (way == 0)
        CALL(H5Oclose(handle->id));
    else if (way == 1)
        CALL(H5Idec_ref(handle->id));
    else
        CALL(H5Dclose(handle->id));
    handle->id = 0;
}

void close_handles_of(const struct dataset *dataset)
{
    for (int i = 0; i < 2 * NAMES; i++)
        if (world.handles[i / 2][i % 2].dataset == dataset)
            handle_close(&world.handles[i / 2][i % 2]);
}

hsize_t product(int rank, const hsize_t *dims)
{
    hsize_t total = 1;
    for (int i = 0; i < rank; i++)
        total *= dims[i];
    return total;
}

bool resize(struct handle *handle, const hsize_t *dims)
{
    struct dataset *dataset = handle->dataset;
    SAY("H5Dset_extent d%d %s", handle->name, tuple(dataset->rank, dims));
    if (!OK(H5Dset_extent(handle->id, dims)))
        return false;
    memcpy(dataset->older, dataset->dims, sizeof dataset->dims);
    memcpy(dataset->dims, dims, dataset->rank * sizeof *dims);
    return true;
}

void observe_extent(struct handle *handle)
{
    hsize_t max[MAX_RANK] = {0};
    hid_t space = CALL(H5Dget_space(handle->id));
    if (space < 0)
        return;
    VALUE(H5Sget_simple_extent_dims(space, handle->dataset->dims, max));
    observe_bytes("extent", handle->dataset->dims, sizeof handle->dataset->dims);
    observe_bytes("maximum extent", max, sizeof max);
    VALUE(H5Sget_select_type(space));
    H5Sclose(space);
}
