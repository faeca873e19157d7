#include "base/memory.h"
#include "defer/caches.h"
#include "defer/drain.h"
#include "defer/inherit.h"
#include "defer/room.h"
#include "host/inspect.h"
#include "mpi/routes.h"
#include "mpi/shared.h"
#include "vol/barrier.h"
#include "vol/callbacks.h"
#include "vol/info.h"
#include "vol/process.h"

#include <string.h>

static struct handle *new_file_handle(const struct lower *lower, struct file *file)
{
    struct origin *origin = memory_zalloc(sizeof *origin);
    if (!origin) {
        FAIL(bad_value, "out of memory");
        file_release(file);
        return NULL;
    }
    *origin = (struct origin){*lower, file, .references = 1};
    struct handle *handle = handle_new(origin, H5I_FILE);
    origin_release(origin);
    return handle;
}

static void count_as_open(struct handle *handle)
{
    handle->opened_file = handle->origin->open = true;
    if (handle->origin->file)
        handle->origin->file->handles++;
}

static void learn_file(struct handle *handle, const struct file_opening *opening)
{
    struct origin *origin = handle->origin;
    unsigned long number = 0;
    H5VL_file_get_args_t args = {H5VL_FILE_GET_FILENO, .args.get_fileno = {&number}};
    struct quiet quiet = quiet_begin();
    if (origin->lower.has_tokens)
        BELOW(&origin->lower, file_cls.get, handle->below, &args, *h5.default_dxpl, NULL);
    quiet_end(quiet);
    origin->lower.has_tokens = number != 0;

    struct file *file = origin->file = file_register(origin->file, number);
    file->writable |= (opening->flags & H5F_ACC_RDWR) != 0;
    file->swmr |= (opening->flags & H5F_ACC_SWMR_WRITE) != 0;
    file->created |= opening->fcpl >= 0;
    /* Without a number, every open of a file would be a twin of the others. */
    if (number && !place_key(file->place))
        file->place = place_of(opening->name);
}

/* The options in `fapl`, which stay valid as long as it does. */
static const struct options *options_in(hid_t fapl, bool *bare)
{
    void *info = NULL;
    hid_t errors = errors_save();
    h5.H5Pget_vol_info(fapl, &info);
    errors_restore(errors);
    *bare = !info;
    if (info)
        info_callbacks.free(info);
    return info_options(info);
}

/* If this connector is in the stack twice, an open comes back to it, and the lower one merges. */
static void *open_below(const struct options *options, const struct file_opening *opening,
                        struct lower *lower, bool *stacked)
{
    static const char *being_opened;
    static bool came_back;
    const char *outer = being_opened;
    being_opened = opening->name;
    came_back = false;
    void *below = lower_open(options, opening, lower);
    *stacked = came_back;
    came_back = outer && strcmp(outer, opening->name) == 0;
    being_opened = outer;
    return below;
}

/* NULL comes with an error, and on a shared file it is so on every rank. */
static struct handle *prepare_to_open(const struct file_opening *opening,
                                      const struct options *options, const struct company *company)
{
    struct file *file = options ? file_new(opening->name, options, company->many_ranks) : NULL;
    if (options && !file)
        FAIL(bad_value, "out of memory");
    struct handle *handle = file ? new_file_handle(&(struct lower){0}, file) : NULL;
    bool able = handle && routes_before_open(opening, company->mpi_driver);
    if (!company_agree(company, able ? file : NULL, options) || !handle) {
        if (handle)
            handle_free(handle);
        return NULL;
    }
    file->mpi_driver = company->mpi_driver;
    file->collective_metadata = company->many_ranks && metadata_is_collective(opening->fapl);
    file->loads_whole = h5.H5Pget_fapl_mpio && inspect_loads_whole_file(opening->fapl);
    return handle;
}

static void *open_file(const struct file_opening *opening)
{
    bool bare, stacked = false;
    process_watch();
    const struct options *options = options_in(opening->fapl, &bare);
    struct company company = company_of(opening->fapl);
    struct handle *handle = prepare_to_open(opening, options, &company);
    if (handle)
        handle =
            handle_adopt(handle, open_below(options, opening, &handle->origin->lower, &stacked));
    if (handle && (!h5.tested || stacked)) {
        file_release(handle->origin->file);
        handle->origin->file = NULL;
    } else if (handle) {
        learn_file(handle, opening);
        routes_meet(handle->origin->file);
    }
    if (handle)
        count_as_open(handle);
    shared_open(handle, &company);
    return handle;
}

static void *file_create(const char *name, unsigned flags, hid_t fcpl, hid_t fapl, hid_t dxpl,
                         void **request)
{
    return open_file(&(struct file_opening){name, flags, fcpl, fapl, dxpl});
}

static void *file_open(const char *name, unsigned flags, hid_t fapl, hid_t dxpl, void **request)
{
    return open_file(&(struct file_opening){name, flags, H5I_INVALID_HID, fapl, dxpl});
}

static herr_t file_get(void *object, H5VL_file_get_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    /* The tools of HDF5 2 pass the object from the bottom of the stack, and cope with a refusal. */
    if (handle->self != handle)
        return FAIL(bad_value, "the object belongs to another connector");
    return GUARDED(handle, FILE_GET, args->op_type, file_cls.get, handle->below, args, dxpl, NULL);
}

/* H5Fis_accessible and H5Fdelete name a file that is not open. */
static herr_t by_name(H5VL_file_specific_args_t *args, hid_t dxpl)
{
    H5VL_file_specific_args_t below = *args;
    bool asking = args->op_type == H5VL_FILE_IS_ACCESSIBLE, bare;
    hid_t *fapl = asking ? &below.args.is_accessible.fapl_id : &below.args.del.fapl_id;
    const struct options *options = options_in(*fapl, &bare);

    /* When native fails to open a file, HDF5 offers it to every plugin in the path. */
    if (asking && bare && h5.H5Eget_num(H5E_DEFAULT) > 0) {
        *args->args.is_accessible.accessible = false;
        return 0;
    }
    struct lower lower;
    if (!options || (*fapl = lower_fapl(options, *fapl, &lower)) < 0)
        return -1;
    struct printer printer = errors_mute();
    herr_t status = h5.H5VLfile_specific(NULL, lower.id, &below, dxpl, NULL);
    errors_unmute(printer);
    close_keeping_errors(*fapl);
    return status;
}

static herr_t reopen(struct handle *handle, H5VL_file_specific_args_t *args, hid_t dxpl)
{
    struct file *file = handle->origin->file;
    if (file)
        file->references++;
    struct handle *again = new_file_handle(lower_of(handle), file);
    if (!again)
        return -1;
    herr_t status = GUARDED(handle, FILE_SPECIFIC, args->op_type, file_cls.specific, handle->below,
                            args, dxpl, NULL);
    if (!(*args->args.reopen.file =
              handle_adopt(again, status < 0 ? NULL : *args->args.reopen.file)))
        return -1;
    count_as_open(again);
    return 0;
}

static herr_t file_specific(void *object, H5VL_file_specific_args_t *args, hid_t dxpl,
                            void **request)
{
    struct handle *handle = object;
    if (args->op_type == H5VL_FILE_IS_ACCESSIBLE || args->op_type == H5VL_FILE_DELETE)
        return by_name(args, dxpl);
    if (args->op_type == H5VL_FILE_REOPEN)
        return reopen(handle, args, dxpl);
    return GUARDED(handle, FILE_SPECIFIC, args->op_type, file_cls.specific, handle->below, args,
                   dxpl, NULL);
}

static herr_t file_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    struct file *file = handle->origin->file;
    herr_t status = GUARDED(handle, FILE_OPTIONAL, args->op_type, file_cls.optional, handle->below,
                            args, dxpl, NULL);
    if (status < 0 || !file)
        return status;
    file->swmr |= args->op_type == H5VL_NATIVE_FILE_START_SWMR_WRITE;
    file->exposed |= args->op_type == H5VL_NATIVE_FILE_GET_VFD_HANDLE;
    if (args->op_type == NATIVE_SET_MPI_ATOMICITY)
        file->atomic = *(const bool *)args->args;
    return status;
}

/* Failing leaves the identifier valid, so the file below stays open for the next try. */
static herr_t finish_writing(struct handle *handle)
{
    struct file *file = handle->origin->file;
    hid_t errors = errors_save();
    inherited_forget(handle->origin);
    barrier_file(file, library_closing ? DRAIN_EXIT : DRAIN_CLOSE);
    /* Datasets that are still open would keep it past the last call that can report a failure. */
    if (!operations_open)
        caches_flush(file);
    /* Where ranks cannot tell each other, one that failed alone would leave the others waiting. */
    bool failing = file_has_news(file) && !library_closing && (!file->many_ranks || file->shared);
    if (failing) {
        if (!operations_open)
            handle_flush_file(handle);
        file->close_failed = true;
    } else {
        file_print_failure(file);
        if (--file->handles == 0 && file->shared)
            shared_close(file);
        room_release();
    }
    errors_restore(errors);
    return failing ? file_raise(file) : 0;
}

static herr_t file_close(void *object, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    if (handle->opened_file) {
        if (handle->origin->file && finish_writing(handle) < 0)
            return -1;
        handle->opened_file = handle->origin->open = false;
    }
    herr_t status = BELOW(lower_of(handle), file_cls.close, handle->below, dxpl, NULL);
    if (status >= 0)
        handle_free(handle);
    return status;
}

const H5VL_file_class_t file_callbacks = {
    .create = file_create,
    .open = file_open,
    .get = file_get,
    .specific = file_specific,
    .optional = file_optional,
    .close = file_close,
};
