#include "route.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct name {
    char text[96];
};

/* It is this rank's own, and nothing has it. */
static struct name new_name(const struct sheet *sheet)
{
    static int made;
    struct name name;
    MUST(snprintf(name.text, sizeof name.text, "%s.%d.%d", sheet->file->path, world_rank, made++));
    return name;
}

static struct name spelt(const char *prefix, const struct sheet *sheet)
{
    struct name name;
    MUST(snprintf(name.text, sizeof name.text, "%s%s", prefix, sheet->file->path));
    return name;
}

static hid_t plain_access(const struct sheet *sheet)
{
    hid_t access = file_other_access(sheet->file);
    MUST(H5Pset_fclose_degree(access, H5F_CLOSE_WEAK));
    return access;
}

static hid_t memory_access(const struct sheet *sheet)
{
    hid_t access = plain_access(sheet);
    MUST(H5Pset_fapl_core(access, 1 << 16, false));
    return access;
}

static hid_t mpi_access(const struct sheet *sheet, MPI_Comm comm)
{
    hid_t access = plain_access(sheet);
    MUST(H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL));
    return access;
}

static hid_t dataset_in(hid_t file, const char *name, hid_t dapl)
{
    hid_t dataset = MUST(H5Dopen2(file, name, dapl));
    MUST(H5Fclose(file));
    return dataset;
}

static hid_t open_by_name(const struct sheet *sheet, const char *name, hid_t access)
{
    hid_t file = MUST(H5Fopen(name, H5F_ACC_RDONLY, access));
    MUST(H5Pclose(access));
    return dataset_in(file, sheet->name, H5P_DEFAULT);
}

static hid_t create_other(const char *name, hid_t access)
{
    hid_t file = MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    MUST(H5Pclose(access));
    return file;
}

static hid_t by_relative_name(const struct sheet *sheet)
{
    return open_by_name(sheet, spelt("././", sheet).text, plain_access(sheet));
}

static hid_t by_symbolic_link(const struct sheet *sheet)
{
    struct name other = new_name(sheet);
    MUST(symlink(sheet->file->path, other.text));
    return open_by_name(sheet, other.text, mpi_access(sheet, MPI_COMM_SELF));
}

static hid_t by_hard_link(const struct sheet *sheet)
{
    struct name other = new_name(sheet);
    MUST(link(sheet->file->path, other.text));
    return open_by_name(sheet, other.text, plain_access(sheet));
}

static hid_t by_driver_prefix(const struct sheet *sheet)
{
    return open_by_name(sheet, spelt(UFS, sheet).text, mpi_access(sheet, MPI_COMM_SELF));
}

static hid_t from_another_folder(const struct sheet *sheet)
{
    struct name folder = new_name(sheet);
    MUST(mkdir(folder.text, 0700));
    MUST(chdir(folder.text));
    hid_t dataset = open_by_name(sheet, spelt("../", sheet).text, plain_access(sheet));
    MUST(chdir(".."));
    return dataset;
}

static hid_t by_loading_it(const struct sheet *sheet)
{
    return open_by_name(sheet, sheet->file->path, memory_access(sheet));
}

/* The name is a pattern, which no file has. */
static hid_t as_a_family(const struct sheet *sheet)
{
    struct name stem = new_name(sheet);
    char member[128], pattern[128];
    MUST(snprintf(member, sizeof member, "%s-0", stem.text));
    MUST(snprintf(pattern, sizeof pattern, "%s-%%d", stem.text));
    MUST(link(sheet->file->path, member));
    hid_t access = plain_access(sheet);
    MUST(H5Pset_fapl_family(access, 1 << 30, H5P_DEFAULT));
    return open_by_name(sheet, pattern, access);
}

static hid_t linking_file(const struct sheet *sheet, const char *name, hid_t access)
{
    hid_t file = create_other(name, access);
    MUST(H5Lcreate_external(sheet->file->path, "/", file, "root", H5P_DEFAULT, H5P_DEFAULT));
    MUST(
        H5Lcreate_external(sheet->file->path, sheet->name, file, "link", H5P_DEFAULT, H5P_DEFAULT));
    return file;
}

static hid_t read_only_links(hid_t class)
{
    hid_t list = MUST(H5Pcreate(class));
    MUST(H5Pset_elink_acc_flags(list, H5F_ACC_RDONLY));
    return list;
}

/* `target_access` may be H5P_DEFAULT. */
static hid_t follow_link(const struct sheet *sheet, hid_t access, hid_t target_access)
{
    hid_t dapl = read_only_links(H5P_DATASET_ACCESS);
    if (target_access != H5P_DEFAULT) {
        MUST(H5Pset_elink_fapl(dapl, target_access));
        MUST(H5Pclose(target_access));
    }
    hid_t dataset = dataset_in(linking_file(sheet, new_name(sheet).text, access), "link", dapl);
    MUST(H5Pclose(dapl));
    return dataset;
}

static hid_t by_external_link(const struct sheet *sheet)
{
    return follow_link(sheet, plain_access(sheet), H5P_DEFAULT);
}

static hid_t by_link_from_memory(const struct sheet *sheet)
{
    return follow_link(sheet, memory_access(sheet), H5P_DEFAULT);
}

static hid_t by_link_into_memory(const struct sheet *sheet)
{
    return follow_link(sheet, plain_access(sheet), memory_access(sheet));
}

static hid_t by_linked_group(const struct sheet *sheet)
{
    hid_t file = linking_file(sheet, new_name(sheet).text, plain_access(sheet));
    hid_t gapl = read_only_links(H5P_GROUP_ACCESS), group = MUST(H5Gopen2(file, "root", gapl));
    hid_t dataset = MUST(H5Oopen(group, sheet->name, H5P_DEFAULT));
    MUST(H5Gclose(group));
    MUST(H5Pclose(gapl));
    MUST(H5Fclose(file));
    return dataset;
}

static hid_t by_copying_from_another_open(const struct sheet *sheet)
{
    hid_t access = plain_access(sheet);
    hid_t source = MUST(H5Fopen(sheet->file->path, H5F_ACC_RDONLY, access));
    hid_t file = create_other(new_name(sheet).text, access);
    MUST(H5Ocopy(source, sheet->name, file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Fclose(source));
    return dataset_in(file, "copy", H5P_DEFAULT);
}

/* Sources are opened as the virtual dataset's own file is, which must not be for writing. */
static hid_t by_virtual_dataset(const struct sheet *sheet)
{
    struct name name = new_name(sheet);
    hid_t file = create_other(name.text, plain_access(sheet));
    hid_t type = MUST(H5Dget_type(sheet->id)), whole = MUST(H5Dget_space(sheet->id));
    hsize_t dims[2];
    int rank = (int)MUST(H5Sget_simple_extent_dims(whole, dims, NULL));
    hid_t space = MUST(H5Screate_simple(rank, dims, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_virtual(creation, space, sheet->file->path, sheet->name, space));
    MUST(H5Dclose(
        MUST(H5Dcreate2(file, sheet->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT))));
    MUST(H5Pclose(creation));
    MUST(H5Sclose(space));
    MUST(H5Sclose(whole));
    MUST(H5Tclose(type));
    MUST(H5Fclose(file));
    return open_by_name(sheet, name.text, plain_access(sheet));
}

static hid_t together_by_name(const struct sheet *sheet)
{
    hid_t access = mpi_access(sheet, sheet->file->comm);
    hid_t file = MUST(H5Fopen(spelt(UFS "./", sheet).text, H5F_ACC_RDWR, access));
    MUST(H5Pclose(access));
    return dataset_in(file, sheet->name, H5P_DEFAULT);
}

static hid_t together_by_external_link(const struct sheet *sheet)
{
    hid_t access = mpi_access(sheet, sheet->file->comm);
    return dataset_in(linking_file(sheet, spelt("links-", sheet).text, access), "link",
                      H5P_DEFAULT);
}

/* clang-format off */
#define ROUTE(function, collective) {#function, collective, function}
/* clang-format on */

const struct route routes[] = {
    ROUTE(by_relative_name, false),
    ROUTE(by_symbolic_link, false),
    ROUTE(by_hard_link, false),
    ROUTE(by_driver_prefix, false),
    ROUTE(from_another_folder, false),
    ROUTE(by_loading_it, false),
    ROUTE(as_a_family, false),
    ROUTE(by_external_link, false),
    ROUTE(by_link_from_memory, false),
    ROUTE(by_link_into_memory, false),
    ROUTE(by_linked_group, false),
    ROUTE(by_copying_from_another_open, false),
    ROUTE(by_virtual_dataset, false),
    ROUTE(together_by_name, true),
    ROUTE(together_by_external_link, true),
};

struct sheet route_take(const struct route *route, const struct sheet *sheet)
{
    struct sheet other = *sheet;
    other.id = route->open(sheet);
    return other;
}
