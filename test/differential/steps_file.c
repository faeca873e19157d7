/* Steps on links and on whole files. */
#include "steps.h"

#include <stdlib.h>

static bool is_movable(int name)
{
    return world.links[name] && !world.links[name]->mapped;
}

void delete_link(int target)
{
    if (!is_movable(target) || !world.setting.frees_space || world.swmr)
        return;
    if (one_in(2))
        handle_close(&world.handles[target][0]);
    hid_t root = root_of(target);
    SAY("H5Ldelete %s", path_of(target));
    if (OK(H5Ldelete(root, path_of(target), H5P_DEFAULT)))
        world.links[target] = NULL;
}

void move_link(int target)
{
    int name = free_name(file_of(target));
    if (!is_movable(target) || name < 0)
        return;
    hid_t root = root_of(target);
    SAY("H5Lmove %s %s", path_of(target), path_of(name));
    if (!OK(H5Lmove(root, path_of(target), root, path_of(name), H5P_DEFAULT, H5P_DEFAULT)))
        return;
    world.links[name] = world.links[target];
    world.links[target] = NULL;
}

void add_link(int target)
{
    int name = free_name(file_of(target));
    if (!world.links[target] || name < 0)
        return;
    hid_t root = root_of(target);
    SAY("H5Lcreate_hard %s %s", path_of(target), path_of(name));
    if (OK(H5Lcreate_hard(root, path_of(target), root, path_of(name), H5P_DEFAULT, H5P_DEFAULT)))
        world.links[name] = world.links[target];
}

/* Flushes the file through each handle that may have cached data of the dataset, or of any. */
static void flush_handles(const struct dataset *dataset)
{
    for (int i = 0; i < 2 * NAMES; i++) {
        const struct handle *handle = &world.handles[i / 2][i % 2];
        if (handle->id && (!dataset || dataset->mapped || handle->dataset == dataset)) {
            SAY("H5Fflush through d%d", handle->name);
            CALL(H5Fflush(handle->id, H5F_SCOPE_LOCAL));
        }
    }
}

/* Native corrupts its heap when it copies a filtered chunk that is both cached and stored, so such
 * a source is copied only while the program has it closed. */
void copy_object(int target)
{
    const struct dataset *source = world.links[target];
    int name = free_name(-1);
    if (!source || name < 0 || source->layout == H5D_VIRTUAL || !is_flat(source->type) ||
        world.swmr)
        return;
    /* It also crashes on a committed type that is open. */
    if (source->swizzled || source->committed || (source->filters && source->mapped))
        return;
    if (source->filters)
        close_handles_of(source);
    struct dataset *copy = new_dataset();
    hid_t from = root_of(target), to = root_of(name);
    if (!copy || world.files[file_of(name)].read_only)
        return;
    /* Native's copy may also miss what is in its sieve buffer. */
    if (source->layout == H5D_CONTIGUOUS && !world.setting.no_sieve)
        flush_handles(source);
    SAY("H5Ocopy %s %s", path_of(target), path_of(name));
    if (!OK(H5Ocopy(from, path_of(target), to, path_of(name), H5P_DEFAULT, H5P_DEFAULT)))
        return;
    *copy = *source;
    copy->file = file_of(name);
    copy->mapped = false;
    world.links[name] = copy;
}

void query_link(int target)
{
    H5O_info2_t info;
    hid_t root = root_of(target);
    SAY("look up %s", path_of(target));
    VALUE(H5Lexists(root, path_of(target), H5P_DEFAULT));
    if (OK(H5Oget_info_by_name3(root, path_of(target), &info, H5O_INFO_ALL, H5P_DEFAULT))) {
        VALUE(info.rc);
        VALUE(info.num_attrs);
    } else {
        CALL(H5Dopen2(root, path_of(target), H5P_DEFAULT));
    }
}

/* Native flushes only the datasets that were opened through the same view of the file. */
static void flush_other_views(int file)
{
    if (world.files[file].many_views)
        flush_handles(NULL);
}

void flush_file(int target)
{
    int file = file_of(target);
    bool global = one_in(2);
    hid_t id = file_id(global && world.mounted ? !file : file);
    flush_other_views(file);
    SAY("H5Fflush %s, %s", file_name(file), global ? "global" : "local");
    if (OK(H5Fflush(id, global ? H5F_SCOPE_GLOBAL : H5F_SCOPE_LOCAL)))
        observe_on_disk(file);
}

void close_file(int target)
{
    int file = file_of(target);
    if (one_in(2))
        close_objects(file);
    file_close(file, &world.files[file].id);
    if (world.files[file].id || !world.files[file].exists)
        return;
    unsigned next = below(12);
    if (next == 0)
        file_open(file, H5F_ACC_RDONLY);
    else if (next == 1 && file == 0)
        file_create(file); /* fails while anything holds the file open */
}

void open_file_again(int target)
{
    int file = file_of(target);
    hid_t *second_id = &world.files[file].second_id;
    if (*second_id) {
        file_close(file, second_id);
        return;
    }
    hid_t id = file_id(file);
    if (id < 0 || world.mounted)
        return;
    if (one_in(2)) {
        SAY("H5Freopen %s", file_name(file));
        id = CALL(H5Freopen(id));
    } else {
        id = file_open(file, one_in(6) ? H5F_ACC_RDONLY : H5F_ACC_RDWR);
    }
    *second_id = MAX(id, 0);
    world.files[file].many_views = true;
    handle_close(&world.handles[target][1]);
    handle_open(&world.handles[target][1], target);
}

static void observe_image(hid_t id, int file)
{
    flush_other_views(file);
    SAY("H5Fflush, H5Fget_file_image %s", file_name(file));
    CALL(H5Fflush(id, H5F_SCOPE_LOCAL));
    ssize_t size = CALL(H5Fget_file_image(id, NULL, 0));
    if (size <= 0)
        return;
    void *image = malloc(size);
    CALL(H5Fget_file_image(id, image, size));
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_vol(fapl, H5VL_NATIVE, NULL);
    H5Pset_fapl_core(fapl, 1 << 16, false);
    H5Pset_file_image(fapl, image, size);
    hid_t copy = CALL(H5Fopen("image", H5F_ACC_RDONLY, fapl));
    if (copy > 0)
        observe_contents(copy, file);
    release(&copy);
    H5Pclose(fapl);
    free(image);
}

/* Sizes and addresses depend on the order of allocation, so only the status is compared. */
void query_file(int target)
{
    hid_t id = file_id(file_of(target));
    hsize_t size;
    haddr_t end;
    H5F_info2_t info;
    void *descriptor;
    unsigned kind = below(7);
    SAY("file query %u", kind);
    if (kind == 0)
        CALL(H5Fget_filesize(id, &size));
    else if (kind == 1)
        CALL(H5Fget_eoa(id, &end));
    else if (kind == 2)
        CALL(H5Fget_freespace(id));
    else if (kind == 3)
        CALL(H5Fget_info2(id, &info));
    else if (kind == 4)
        CALL(H5Fget_vfd_handle(id, world.fapl, &descriptor));
    else
        observe_image(id, file_of(target));
}

void count_objects(int target)
{
    static const unsigned kinds[] = {H5F_OBJ_FILE, H5F_OBJ_DATASET, H5F_OBJ_GROUP,
                                     H5F_OBJ_ATTR, H5F_OBJ_ALL,     H5F_OBJ_ALL | H5F_OBJ_LOCAL};
    hid_t id = file_id(file_of(target)), ids[32];
    SAY("count the open objects of %s", file_name(file_of(target)));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        VALUE(H5Fget_obj_count(id, kinds[i]));
    VALUE(H5Fget_obj_ids(id, H5F_OBJ_ALL, COUNT_OF(ids), ids));
    /* A hook may run before or after its host has closed something. */
    if (!world.in_hook)
        VALUE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP));
}

void toggle_mount(int target)
{
    (void)target;
    if (world.mounted) {
        file_unmount();
        return;
    }
    hid_t parent = file_id(0), child = file_id(1);
    SAY("H5Fmount %s on /mnt", file_name(1));
    if (VALUE(H5Lexists(parent, "mnt", H5P_DEFAULT)) == 0)
        H5Gclose(CALL(H5Gcreate2(parent, "mnt", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    world.files[1].many_views = true;
    world.mounted = OK(H5Fmount(parent, "/mnt", child, H5P_DEFAULT));
}

static void start_swmr(int file)
{
    /* Native crashes on a dataset that was opened through a link, a mount or another open. */
    file_unmount();
    if (world.files[file].many_views)
        close_objects(file);
    if (file == 1)
        close_objects(0);
    /* It reopens each dataset, which fails half-way for an external or a deleted one. */
    for (int i = 0; i < 2 * NAMES; i++) {
        struct handle *handle = &world.handles[i / 2][i % 2];
        if (handle->id && (handle->dataset->external || world.links[i / 2] != handle->dataset))
            handle_close(handle);
    }
    SAY("H5Fstart_swmr_write %s", file_name(file));
    world.swmr |= OK(H5Fstart_swmr_write(world.files[file].id));
}

void change_file(int target)
{
    hid_t id = file_id(file_of(target));
    unsigned kind = below(6);
    if (id < 0 || (kind == 1 && world.files[file_of(target)].read_only))
        return;
    if (kind == 0) {
        SAY("H5Fset_libver_bounds latest");
        CALL(H5Fset_libver_bounds(id, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    } else if (kind == 1) {
        SAY("H5Fformat_convert");
        CALL(H5Fformat_convert(id));
    } else if (kind == 2) {
        SAY("H5Fclear_elink_file_cache");
        CALL(H5Fclear_elink_file_cache(id));
    } else if (!world.mistagged) {
        start_swmr(file_of(target));
    }
}
