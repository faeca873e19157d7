#include "lone.h"

#include <stdio.h>
#include <string.h>

#define MOUNT_POINT "mount"

/* Whether the call fails, without printing why. */
#define IS_REFUSED(call)                                                                           \
    __extension__({                                                                                \
        errors_expected(true);                                                                     \
        bool failed = (call) < 0;                                                                  \
        errors_expected(false);                                                                    \
        failed;                                                                                    \
    })

void lone_prepare(const struct file *file)
{
    MUST(H5Gclose(MUST(H5Gcreate2(file->id, MOUNT_POINT, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
}

static uint64_t storage_size(struct sheet *sheet)
{
    return H5Dget_storage_size(sheet->id);
}

static uint64_t chunk_count(struct sheet *sheet)
{
    hsize_t count = 0;
    hid_t space = MUST(H5Dget_space(sheet->id));
    MUST(H5Dget_num_chunks(sheet->id, space, &count));
    MUST(H5Sclose(space));
    return count;
}

static uint64_t first_chunk_digest(struct sheet *sheet)
{
    static unsigned char bytes[1 << 16];
    const hsize_t origin[2] = {0};
    uint32_t filters;
    memset(bytes, 0, sizeof bytes);
#if H5_VERS_MAJOR >= 2
    uint64_t digest = IS_REFUSED(
        H5Dread_chunk2(sheet->id, H5P_DEFAULT, origin, &filters, bytes, &(size_t){sizeof bytes}));
#else
    uint64_t digest = IS_REFUSED(H5Dread_chunk(sheet->id, H5P_DEFAULT, origin, &filters, bytes));
#endif
    for (size_t i = 0; i < sizeof bytes; i++)
        digest = digest * 31 + bytes[i];
    return digest;
}

static uint64_t first_chunk_size(struct sheet *sheet)
{
    hsize_t size = 0;
    haddr_t address = HADDR_UNDEF;
    MUST(H5Dget_chunk_info_by_coord(sheet->id, (hsize_t[2]){0}, &(unsigned){0}, &address, &size));
    return 2 * size + (address == HADDR_UNDEF);
}

static int add_size(const hsize_t *corner, unsigned mask, haddr_t address, hsize_t size, void *sum)
{
    (void)corner, (void)mask, (void)address;
    *(uint64_t *)sum += size;
    return H5_ITER_CONT;
}

static uint64_t all_chunk_sizes(struct sheet *sheet)
{
    uint64_t sum = 0;
    MUST(H5Dchunk_iter(sheet->id, H5P_DEFAULT, add_size, &sum));
    return sum;
}

static uint64_t space_status(struct sheet *sheet)
{
    H5D_space_status_t status;
    MUST(H5Dget_space_status(sheet->id, &status));
    return (uint64_t)status;
}

static uint64_t link_count(struct sheet *sheet)
{
    H5O_info2_t info;
    MUST(H5Oget_info_by_name3(sheet->file->id, sheet->name, &info, H5O_INFO_BASIC, H5P_DEFAULT));
    return info.rc;
}

static uint64_t open_datasets(struct sheet *sheet)
{
    return (uint64_t)MUST(H5Fget_obj_count(sheet->file->id, H5F_OBJ_DATASET));
}

static uint64_t file_identifier(struct sheet *sheet)
{
    return (uint64_t)MUST(H5Fclose(MUST(H5Iget_file_id(sheet->id))));
}

static uint64_t same_extent(struct sheet *sheet)
{
    sheet_resize(sheet, sheet->rows);
    return 0;
}

static uint64_t impossible_extent(struct sheet *sheet)
{
    bool can_grow = sheet->shape.flat && sheet->shape.layout != CONTIGUOUS;
    return can_grow || IS_REFUSED(H5Dset_extent(sheet->id, (hsize_t[]){1, COLUMNS + 1}));
}

static uint64_t collective_read_without_a_buffer(struct sheet *sheet)
{
    return IS_REFUSED(
        H5Dread(sheet->id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, sheet->file->collective, NULL));
}

static uint64_t dataset_flush(struct sheet *sheet)
{
    return IS_REFUSED(H5Oflush(sheet->id));
}

static uint64_t deleting_nothing(struct sheet *sheet)
{
    return IS_REFUSED(H5Ldelete(sheet->file->id, "nothing", H5P_DEFAULT));
}

static hid_t own_file(const struct sheet *sheet, char name[32])
{
    hid_t access = file_other_access(sheet->file);
    MUST(H5Pset_fclose_degree(access, H5F_CLOSE_SEMI)); /* as under MPI-IO, for mounting */
    MUST(snprintf(name, 32, "own-%d.h5", world_rank));
    hid_t file = MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    MUST(H5Pclose(access));
    return file;
}

static uint64_t deleting_in_its_own_file(struct sheet *sheet)
{
    char name[32];
    hid_t file = own_file(sheet, name);
    MUST(H5Gclose(MUST(H5Gcreate2(file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
    MUST(H5Ldelete(file, "group", H5P_DEFAULT));
    return (uint64_t)MUST(H5Fclose(file));
}

static uint64_t copy_into_its_own_file(struct sheet *sheet)
{
    char name[32];
    hid_t file = own_file(sheet, name);
    MUST(H5Ocopy(sheet->file->id, sheet->name, file, sheet->name, H5P_DEFAULT, H5P_DEFAULT));
    sheet_check_at(sheet, file, "a lone copy");
    return (uint64_t)MUST(H5Fclose(file));
}

/* The group is reached from the shared file, and lies in the rank's own. */
static uint64_t flush_of_a_mounted_file(struct sheet *sheet)
{
    char name[32];
    hid_t file = own_file(sheet, name);
    MUST(H5Fmount(sheet->file->id, MOUNT_POINT, file, H5P_DEFAULT));
    hid_t group = MUST(H5Gopen2(sheet->file->id, MOUNT_POINT, H5P_DEFAULT));
    MUST(H5Fflush(group, H5F_SCOPE_LOCAL));
    MUST(H5Gclose(group));
    MUST(H5Funmount(sheet->file->id, MOUNT_POINT));
    return (uint64_t)MUST(H5Fclose(file));
}

static uint64_t free_space(struct sheet *sheet)
{
    return IS_REFUSED(H5Fget_freespace(sheet->file->id));
}

/* clang-format off */
#define CALL(function, needs) {#function, needs, function}
/* clang-format on */

const struct lone_call lone_calls[] = {
    CALL(storage_size, OWN_METADATA),
    CALL(chunk_count, CHUNKS | OWN_METADATA),
    CALL(first_chunk_digest, CHUNKS | OWN_METADATA),
    CALL(first_chunk_size, CHUNKS | OWN_METADATA | STORED_CHUNKS),
    CALL(all_chunk_sizes, CHUNKS | OWN_METADATA | STORED_CHUNKS),
    CALL(space_status, OWN_METADATA),
    CALL(link_count, OWN_METADATA),
    CALL(open_datasets, ANY_STATE),
    CALL(file_identifier, ANY_STATE),
    CALL(same_extent, CHUNKS),
    CALL(impossible_extent, ANY_STATE),
    CALL(collective_read_without_a_buffer, ANY_STATE),
    CALL(dataset_flush, ANY_STATE),
    CALL(deleting_nothing, DIRTY_METADATA),
    CALL(deleting_in_its_own_file, ANY_STATE),
    CALL(copy_into_its_own_file, DIRTY_METADATA | STORED_CHUNKS),
    CALL(flush_of_a_mounted_file, DIRTY_METADATA),
    CALL(free_space, OWN_METADATA),
};
