#include "file.h"

#include "sheet.h"

#include <h5coalesce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool native_only, relaxed_by_default;

struct file *file_prepare(MPI_Comm comm, const char *options)
{
    static int files_made;
    struct file *file = allocate(1, sizeof *file);
    int name[2] = {world_rank, files_made++};
    MPI_Comm_dup(comm, &file->comm);
    MPI_Comm_rank(comm, &file->rank);
    MPI_Comm_size(comm, &file->size);
    MPI_Bcast(name, 2, MPI_INT, 0, comm);
    MUST(snprintf(file->path, sizeof file->path, "%d-%d.h5", name[0], name[1]));

    file->id = H5I_INVALID_HID;
    file->collective = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_dxpl_mpio(file->collective, H5FD_MPIO_COLLECTIVE));
    file->access = MUST(H5Pcreate(H5P_FILE_ACCESS));
    /* With data sieving native itself can lose writes, which would spoil it as a reference. */
    file_set_hints(file, (const char *[]){"romio_ds_write", "disable", NULL});
    file->prefix = "";
    file->coalesced = file->deferring = options && !native_only;
    if (!file->coalesced)
        return file;
    char all[256];
    MUST(snprintf(all, sizeof all, "%s%s", relaxed_by_default ? "mpi=relaxed;" : "", options));
    MUST(h5coalesce_set_fapl(file->access, all));
    file->relaxed = strstr(all, "relaxed");
    return file;
}

void file_set_hints(struct file *file, const char *const *hints)
{
    MPI_Info info;
    MPI_Info_create(&info);
    for (; *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    MUST(H5Pset_fapl_mpio(file->access, file->comm, info));
    MPI_Info_free(&info);
}

void file_require_sync(struct file *file)
{
    file->needs_sync = true;
    file->deferring = false;
#ifndef OPEN_MPI
    file->prefix = "nfs:";
#endif
}

static void open_or_create(struct file *file, bool create)
{
    char name[64];
    MUST(snprintf(name, sizeof name, "%s%s", file->prefix, file->path));
    if (file->needs_sync && !*file->prefix)
        MUST(setenv("HDF5_DO_MPI_FILE_SYNC", "1", 1));
    file->id = MUST(create ? H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, file->access)
                           : H5Fopen(name, H5F_ACC_RDWR, file->access));
    MUST(unsetenv("HDF5_DO_MPI_FILE_SYNC"));
}

struct file *file_create(struct file *file)
{
    open_or_create(file, true);
    proven(file->id, file->coalesced);
    return file;
}

struct file *file_start(const char *options)
{
    return file_create(file_prepare(MPI_COMM_WORLD, options));
}

void file_close_sheets(struct file *file)
{
    for (int i = 0; i < file->sheet_count; i++)
        sheet_close(file->sheets[i]);
}

void file_reopen(struct file *file)
{
    file_close_sheets(file);
    MUST(H5Fclose(file->id));
    open_or_create(file, false);
    for (int i = 0; i < file->sheet_count; i++)
        sheet_open(file->sheets[i], file->id);
}

void file_verify(const struct file *file)
{
    if (file->rank != 0)
        return;
    hid_t plain = MUST(H5Fopen(file->path, H5F_ACC_RDONLY, H5P_DEFAULT));
    for (int i = 0; i < file->sheet_count; i++)
        sheet_check_at(file->sheets[i], plain, "the closed file");
    MUST(H5Fclose(plain));
}

void file_finish(struct file *file)
{
    file_close_sheets(file);
    if (H5Iis_valid(file->id) > 0)
        MUST(H5Fclose(file->id));
    file_barrier(file);
    file_verify(file);
    if (file->rank == 0)
        MUST(unlink(file->path));
    while (file->sheet_count > 0)
        sheet_forget(file->sheets[0]);
    MUST(H5Pclose(file->collective));
    MUST(H5Pclose(file->access));
    MPI_Comm_free(&file->comm);
    free(file);
}

hid_t file_other_access(const struct file *file)
{
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));
    if (file->coalesced)
        MUST(h5coalesce_set_fapl(access, DEFAULTS));
    return access;
}

void file_flush(const struct file *file)
{
    MUST(H5Fflush(file->id, H5F_SCOPE_LOCAL));
}

void file_drain(const struct file *file)
{
    if (file->coalesced)
        MUST(h5coalesce_drain(file->id));
}

void file_barrier(const struct file *file)
{
    MPI_Barrier(file->comm);
}

uint64_t file_sum(const struct file *file, uint64_t mine)
{
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_UINT64_T, MPI_SUM, file->comm);
    return mine;
}
