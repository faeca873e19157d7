#include "world.h"

#include "check.h"
#include "tally.h"
#include "transfer.h"

#include <dirent.h>
#include <h5coalesce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct world world;

int file_of(int name)
{
    return name >= SECOND_FILE;
}

const char *file_name(int file)
{
    static const char *const names[2][2] = {{"a.h5", "b.h5"}, {"a%d.h5", "b%d.h5"}};
    return names[world.setting.driver == DRIVER_FAMILY][file];
}

static herr_t on_object_flush(hid_t object, void *unused)
{
    (void)unused;
    VALUE(H5Iget_type(object));
    return 0;
}

static hid_t native_access_list(enum driver driver)
{
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_vol(fapl, H5VL_NATIVE, NULL);
    if (driver == DRIVER_CORE)
        H5Pset_fapl_core(fapl, 1 << 16, true);
    if (driver == DRIVER_FAMILY)
        H5Pset_fapl_family(fapl, MAX(world.setting.bytes / 2, 1 << 14), H5P_DEFAULT);
    return fapl;
}

void world_begin(const struct setting *setting, const char *options)
{
    DIR *folder = opendir(".");
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_type != DT_DIR)
            unlink(entry->d_name);
    if (folder)
        closedir(folder);

    world = (struct world){.setting = *setting, .options = options};
    world.fapl = native_access_list(setting->driver);
    H5Pset_libver_bounds(world.fapl, setting->format, H5F_LIBVER_LATEST);
    H5Pset_fclose_degree(world.fapl, setting->degree);
    if (setting->flush_callback)
        H5Pset_object_flush_cb(world.fapl, on_object_flush, NULL);
    if (setting->no_sieve)
        H5Pset_sieve_buf_size(world.fapl, 0);
    if (setting->small_cache)
        H5Pset_cache(world.fapl, 0, 7, setting->bytes / 4, 0.75);
    if (options)
        MUST(h5coalesce_set_fapl(world.fapl, options));
}

static hid_t adopt(int file, hid_t id, unsigned flags)
{
    if (id > 0)
        world.files[file].read_only = flags == H5F_ACC_RDONLY;
    if (id > 0 && world.options)
        tally_open(file, id);
    return world.files[file].id = MAX(id, 0);
}

void file_create(int file)
{
    SAY("H5Fcreate %s", file_name(file));
    hid_t id = CALL(H5Fcreate(file_name(file), H5F_ACC_TRUNC, H5P_DEFAULT, world.fapl));
    if (id < 0)
        return;
    adopt(file, id, H5F_ACC_RDWR);
    world.files[file].exists = true;
    for (int name = 0; name < NAMES; name++)
        if (file_of(name) == file)
            world.links[name] = NULL;
    H5Gclose(CALL(H5Gcreate2(id, "g", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    CALL(H5Lcreate_soft("g", id, "soft", H5P_DEFAULT, H5P_DEFAULT));
}

hid_t file_open(int file, unsigned flags)
{
    SAY("H5Fopen %s %s", file_name(file), flags == H5F_ACC_RDONLY ? "read-only" : "read-write");
    hid_t id = CALL(H5Fopen(file_name(file), flags, world.fapl));
    return world.files[file].id ? id : adopt(file, id, flags);
}

hid_t file_id(int file)
{
    if (!world.files[file].exists)
        file_create(file);
    else if (!world.files[file].id)
        file_open(file, H5F_ACC_RDWR);
    return world.files[file].id ? world.files[file].id : H5I_INVALID_HID;
}

void file_unmount(void)
{
    if (!world.mounted)
        return;
    SAY("H5Funmount");
    world.mounted = !OK(H5Funmount(world.files[0].id, "/mnt"));
}

static void forget_if_closed(hid_t *id)
{
    if (*id && VALUE(H5Iis_valid(*id)) <= 0)
        *id = 0;
}

void file_close(int file, hid_t *id)
{
    if (!*id)
        return;
    file_unmount();
    SAY("H5Fclose %s%s", file_name(file), id == &world.files[file].id ? "" : ", the second id");
    if (world.options && id == &world.files[file].id)
        tally_close(file, *id);
    world.files[file].many_views = true;
    if (OK(H5Fclose(*id)))
        *id = 0;
    for (int name = 0; name < NAMES; name++)
        for (int i = 0; i < 2; i++)
            forget_if_closed(&world.handles[name][i].id);
    forget_if_closed(&world.bystander);
}

void observe_contents(hid_t id, int file)
{
    for (int name = 0; name < NAMES; name++) {
        if (file_of(name) != file || !world.links[name])
            continue;
        char path[16];
        snprintf(path, sizeof path, "g/d%d", name);
        struct dataset copy = *world.links[name];
        struct handle handle = {CALL(H5Dopen2(id, path, H5P_DEFAULT)), name, &copy};
        if (handle.id < 0)
            continue;
        /* Reading a virtual dataset would open its source by name, outside this view. */
        if (copy.layout != H5D_VIRTUAL)
            read_whole(&handle);
        H5Dclose(handle.id);
    }
}

/* Natively and through another driver, so that it shares nothing with an open file. */
void observe_on_disk(int file)
{
    if (!world.files[file].exists)
        return;
    SAY("open %s from the disk, natively", file_name(file));
    hid_t fapl = native_access_list(DRIVER_SEC2);
    if (world.setting.driver == DRIVER_FAMILY)
        H5Pset_fapl_family(fapl, H5F_FAMILY_DEFAULT, H5P_DEFAULT);
    else
        H5Pset_fapl_stdio(fapl);
    H5Pset_file_locking(fapl, false, true);
    /* As h5clear does: the latest format marks a file that a writer has open. */
    H5Pset(fapl, "clear_status_flags", &(hbool_t){true});
    hid_t id = CALL(H5Fopen(file_name(file), H5F_ACC_RDONLY, fapl));
    H5Pclose(fapl);
    if (id < 0)
        return;
    observe_contents(id, file);
    H5Fclose(id);
}

void close_objects(int file)
{
    release(&world.bystander);
    for (int name = 0; name < NAMES; name++)
        for (int i = 0; i < 2 && file_of(name) == file; i++)
            handle_close(&world.handles[name][i]);
    file_close(file, &world.files[file].second_id);
}

void release(hid_t *id)
{
    if (*id > 0)
        CALL(H5Idec_ref(*id));
    *id = 0;
}

void world_end(void)
{
    file_unmount();
    for (int file = 0; file < 2; file++) {
        close_objects(file);
        file_close(file, &world.files[file].id);
    }
    H5Pclose(world.fapl);
    VALUE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP));
    for (int file = 0; file < 2; file++)
        observe_on_disk(file);
}
