#include "mpi/mpi_file.h"

#include <string.h>

enum {
    ERROR_TEXT_MAX = 1024
};

void allow_sieving(struct shared *shared, bool allowed)
{
    static const char key[] = "romio_ds_write";
    mpi_handle info = 0;
    if (!*shared->sieving && mpi.File_get_info(shared->mpi_file, &info) == 0) {
        int found = 0;
        mpi.Info_get(mpi_adopt(info), key, sizeof shared->sieving - 1, shared->sieving, &found);
        mpi.Info_free(&info);
        if (!found)
            strcpy(shared->sieving, "disable");
    }
    info = 0;
    if (strcmp(shared->sieving, "disable") == 0 || mpi.Info_create(&info) != 0)
        return;
    mpi.Info_set(mpi_adopt(info), key, allowed ? shared->sieving : "disable");
    COMMUNICATE(shared, 0, File_set_info, shared->mpi_file, mpi_adopt(info));
    mpi.Info_free(&info);
}

static int trapped;

static void note_error(void *file, int *code, ...)
{
    if (!trapped)
        trapped = *code;
    *code = 0;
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
