#include "mpi/mpi_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ERROR_TEXT_MAX = 1024
};

static const char sieving_key[] = "romio_ds_write";

static void get_hint(mpi_handle info, const char *key, char value[HINT_MAX], const char *otherwise)
{
    int found = 0;
    mpi.Info_get(info, key, HINT_MAX - 1, value, &found);
    if (!found)
        snprintf(value, HINT_MAX, "%s", otherwise);
}

bool mpi_file_learn(struct shared *shared, const struct handle *handle)
{
    void **mpi_file = NULL;
    H5VL_native_file_optional_args_t query = {.get_vfd_handle = {H5P_DEFAULT, (void **)&mpi_file}};
    H5VL_optional_args_t args = {H5VL_NATIVE_FILE_GET_VFD_HANDLE, &query};
    mpi_handle info = 0;
    if (BELOW(lower_of(handle), file_cls.optional, handle->below, &args, *h5.default_dxpl, NULL) <
            0 ||
        !mpi_file || mpi.File_get_info(shared->mpi_file = *mpi_file, &info) != 0)
        return false;
    char visible[HINT_MAX];
    get_hint(mpi_adopt(info), sieving_key, shared->sieving, "disable");
    get_hint(mpi_adopt(info), "romio_visibility_immediate", visible, "true");
    mpi.Info_free(&info);

    const char *sync = getenv("HDF5_DO_MPI_FILE_SYNC");
    if (sync && (strcmp(sync, "TRUE") == 0 || strcmp(sync, "1") == 0))
        return false;
    return strcmp(visible, "false") != 0;
}

void allow_sieving(struct shared *shared, bool allowed)
{
    mpi_handle info = 0;
    if (strcmp(shared->sieving, "disable") == 0 || mpi.Info_create(&info) != 0)
        return;
    mpi.Info_set(mpi_adopt(info), sieving_key, allowed ? shared->sieving : "disable");
    COMMUNICATE(shared, 0, File_set_info, shared->mpi_file, mpi_adopt(info));
    mpi.Info_free(&info);
}

static int trapped;

static void note_error(void *file, int *code, ...)
{
    bool first = !trapped;
    if (first)
        trapped = *code;
    *code = 0;
    /* Open MPI returns the error regardless, so make the call that HDF5 is about to skip. */
    if (first && !mpi.int_handles)
        mpi.File_set_view(*(void **)file, 0, mpi.byte, mpi.byte, "native", mpi.info_null);
}

mpi_handle trap_errors(struct shared *shared)
{
    mpi_handle previous = 0, trap = 0;
    trapped = 0;
    mpi.File_get_errhandler(shared->mpi_file, &previous);
    if (mpi.File_create_errhandler(note_error, &trap) == 0) {
        mpi.File_set_errhandler(shared->mpi_file, mpi_adopt(trap));
        mpi.Errhandler_free(&trap);
    }
    return mpi_adopt(previous);
}

bool untrap_errors(struct shared *shared, mpi_handle previous)
{
    mpi.File_set_errhandler(shared->mpi_file, previous);
    mpi.Errhandler_free(&previous);
    if (trapped) {
        char text[ERROR_TEXT_MAX] = "";
        int length;
        mpi.Error_string(trapped, text, &length);
        FAIL(write_error, "%s", text);
    }
    return trapped;
}
