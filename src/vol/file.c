#include "base/memory.h"
#include "buffer/budget.h"
#include "buffer/caches.h"
#include "buffer/drain.h"
#include "buffer/inherit.h"
#include "host/inspect.h"
#include "host/native.h"
#include "mpi/shared.h"
#include "route/twins.h"
#include "vol/forward.h"

#include <stdlib.h>
#include <string.h>

static struct handle *new_file_handle(const struct lower *lower, struct file *file)
{
    struct open_file *open_file = memory_zalloc(sizeof *open_file);
    if (!open_file) {
        FAIL(bad_value, "out of memory");
        file_release(file);
        return NULL;
    }
    *open_file = (struct open_file){*lower, file, .references = 1};
    struct handle *handle = handle_new(open_file, H5I_FILE);
    open_file_release(open_file);
    return handle;
}

static void count_as_open(struct handle *handle)
{
    handle->opened_file = true;
    handle->open_file->state = OPEN_FILE_NEW;
    if (handle->file)
        handle->file->handles++;
}

static void learn_file(struct handle *handle, const struct file_open_args *opening)
{
    struct open_file *open_file = handle->open_file;
    unsigned long number = 0;
    H5VL_file_get_args_t args = {H5VL_FILE_GET_FILENO, .args.get_fileno = {&number}};
    if (open_file->lower.has_tokens)
        QUIETLY((void)ASK_BELOW(handle, file_cls.get, &args));
    open_file->lower.has_tokens = number != 0;

    struct file *file = handle->file = open_file->file = file_register(open_file->file, number);
    if (opening->flags & H5F_ACC_RDWR)
        file->restrictions &= ~(unsigned)READ_ONLY;
    if (opening->flags & H5F_ACC_SWMR_WRITE)
        file->restrictions |= NO_HOLDING;
    if (opening->fcpl >= 0)
        file->age = FILE_CREATED;
    /* Without a number, every open of a file would be a twin of the others. */
    if (number && !inodes_key(file->inodes))
        file->inodes = inodes_of(opening->name);
}

/* The options in `fapl`, which stay valid as long as it does. */
static const struct options *options_in(hid_t fapl, bool *bare)
{
    void *info = NULL;
    KEEPING_ERRORS(h5.H5Pget_vol_info(fapl, &info));
    *bare = !info;
    if (info)
        info_callbacks.free(info);
    return info_options(info);
}

/* If this connector is in the stack twice, an open comes back to it, and the lower one merges. */
static void *open_below(const struct options *options, const struct file_open_args *opening,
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

static void learn_driver(struct file *file, hid_t fapl)
{
    unsigned long features = inspect_driver_features(fapl);
    file->loads_whole = features & H5FD_FEAT_ALLOW_FILE_IMAGE;
    if (h5.H5Pget_driver(fapl) != h5.H5Pget_driver(*h5.default_fapl))
        file->restrictions |= ODD_DRIVER | (features & H5FD_FEAT_DATA_SIEVE ? 0 : NO_SIEVE_BUFFER);
}

/* NULL comes with an error, and on a shared file it is so on every rank. */
static struct handle *prepare_to_open(const struct file_open_args *opening,
                                      const struct options *options,
                                      const struct communicator *communicator)
{
    struct file *file = options ? file_new(opening->name, options, communicator->many_ranks) : NULL;
    if (options && !file)
        FAIL(bad_value, "out of memory");
    struct handle *handle = file ? new_file_handle(&(struct lower){0}, file) : NULL;
    bool able = handle && twins_before_open(opening, communicator->mpi_driver);
    if (!communicator_agree(communicator, able ? file : NULL, options) || !handle) {
        if (handle)
            handle_free(handle);
        return NULL;
    }
    H5F_flush_cb_t on_flush = NULL;
    h5.H5Pget_object_flush_cb(opening->fapl, &on_flush, &(void *){NULL});
    file->restrictions |= on_flush ? NO_DATASET_FLUSH : 0;
    if (!communicator->mpi_driver)
        learn_driver(file, opening->fapl);
    return handle;
}

static void *open_or_create(const struct file_open_args *opening)
{
    bool bare, stacked = false;
    process_watch();
    const struct options *options = options_in(opening->fapl, &bare);
    struct communicator communicator = communicator_of(opening->fapl);
    struct handle *handle = prepare_to_open(opening, options, &communicator);
    if (handle)
        handle =
            handle_adopt(handle, open_below(options, opening, &handle->open_file->lower, &stacked));
    if (handle && (!h5.supported || stacked)) {
        file_release(handle->file);
        handle->file = handle->open_file->file = NULL;
    } else if (handle) {
        learn_file(handle, opening);
        twins_meet(handle->file);
    }
    if (handle)
        count_as_open(handle);
    shared_open(handle, &communicator);
    return handle;
}

static void *file_create(const char *name, unsigned flags, hid_t fcpl, hid_t fapl, hid_t dxpl,
                         void **request)
{
    return open_or_create(&(struct file_open_args){name, flags, fcpl, fapl, dxpl});
}

static void *file_open(const char *name, unsigned flags, hid_t fapl, hid_t dxpl, void **request)
{
    return open_or_create(&(struct file_open_args){name, flags, H5I_INVALID_HID, fapl, dxpl});
}

static herr_t file_get(void *object, H5VL_file_get_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    /* The tools of HDF5 2 pass the object from the bottom of the stack, and cope with a refusal. */
    if (handle->self != handle)
        return FAIL(bad_value, "the object belongs to another connector");
    return GUARDED(handle, FILE_GET, args->op_type, file_cls.get, handle->below, args);
}

/* When native fails to open a file, HDF5 offers it to every plugin in the path. Inside a filter the
 * failure leaves no error to tell that by. */
static bool is_offer(void)
{
    bool paused = false;
    return h5.H5Eget_num(H5E_DEFAULT) > 0 || (h5.H5Eis_paused && !getenv("HDF5_VOL_CONNECTOR") &&
                                              h5.H5Eis_paused(H5E_DEFAULT, &paused) >= 0 && paused);
}

/* H5Fis_accessible and H5Fdelete name a file that is not open. */
static herr_t by_name(H5VL_file_specific_args_t *args, hid_t dxpl)
{
    H5VL_file_specific_args_t below = *args;
    bool asking = args->op_type == H5VL_FILE_IS_ACCESSIBLE, bare;
    hid_t *fapl = asking ? &below.args.is_accessible.fapl_id : &below.args.del.fapl_id;
    const struct options *options = options_in(*fapl, &bare);

    if (asking && bare && is_offer()) {
        *args->args.is_accessible.accessible = false;
        return 0;
    }
    struct lower lower;
    if (!options || (*fapl = lower_fapl(options, *fapl, &lower)) < 0)
        return -1;
    struct printer printer = errors_mute();
    herr_t status = h5.H5VLfile_specific(NULL, lower.id, &below, dxpl, NULL);
    errors_unmute(printer);
    close_keeping_errors(h5.H5Pclose, *fapl);
    return status;
}

static herr_t reopen(struct handle *handle, H5VL_file_specific_args_t *args, hid_t dxpl)
{
    struct file *file = handle->file;
    if (file)
        file->references++;
    struct handle *again = new_file_handle(lower_of(handle), file);
    if (!again)
        return -1;
    herr_t status =
        GUARDED(handle, FILE_SPECIFIC, args->op_type, file_cls.specific, handle->below, args);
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
    return GUARDED(handle, FILE_SPECIFIC, args->op_type, file_cls.specific, handle->below, args);
}

static herr_t file_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    struct handle *handle = object;
    struct file *file = handle->file;
    /* This one is known by its place, even where its number cannot be trusted. */
    if (handle->open_file->state == OPEN_FILE_NEW) {
        handle->open_file->state = OPEN_FILE_READY;
        if (args->op_type == H5VL_NATIVE_FILE_POST_OPEN)
            return BELOW(handle, file_cls.optional, handle->below, args, dxpl, NULL);
    }
    herr_t status =
        GUARDED(handle, FILE_OPTIONAL, args->op_type, file_cls.optional, handle->below, args);
    if (status < 0 || !file || !h5.tested)
        return status;
    if (args->op_type == H5VL_NATIVE_FILE_START_SWMR_WRITE)
        file->restrictions |= NO_HOLDING;
    else if (args->op_type == H5VL_NATIVE_FILE_GET_VFD_HANDLE)
        file->restrictions |= EXPOSED;
    else if (args->op_type == NATIVE_SET_MPI_ATOMICITY)
        file->restrictions =
            (file->restrictions & ~(unsigned)ATOMIC) | (native_atomicity_of(args) ? ATOMIC : 0);
    return status;
}

/* Failing leaves the identifier valid, so the file below stays open for the next try. */
static herr_t finish_writing(struct handle *handle, bool can_fail)
{
    struct file *file = handle->file;
    hid_t errors = errors_save();
    inherited_forget(handle->open_file);
    barrier_file(file, true, library_closing ? DRAIN_EXIT : DRAIN_CLOSE);
    drain_postponed();
    /* Datasets that are still open would keep it past the last call that can report a failure. */
    if (!operations_open)
        caches_flush(file);
    /* Where ranks cannot tell each other, one that failed alone would leave the others waiting. */
    bool failing = can_fail && (file->ranks != MANY_RANKS || file->shared) &&
                   file_pays(file, FAILURE_OWED_TO_CLOSE);
    if (failing && !operations_open) {
        handle_flush_file(handle);
    } else if (!failing) {
        file_print_failure(file);
        if (--file->handles == 0 && file->shared)
            shared_close(file);
        budget_trim();
    }
    errors_restore(errors);
    return failing ? file_raise(file) : 0;
}

static herr_t close_file(struct handle *handle, hid_t dxpl, bool can_fail)
{
    if (handle->opened_file) {
        if (handle->file && finish_writing(handle, can_fail) < 0)
            return -1;
        handle->opened_file = false;
        handle->open_file->state = OPEN_FILE_CLOSED;
    }
    herr_t status = !handle->below ? 0 : BELOW(handle, file_cls.close, handle->below, dxpl, NULL);
    if (status < 0)
        return status;
    struct handle *late = handle->file ? handle->file->unclosed : NULL;
    handle_free(handle);
    if (late) {
        late->file->unclosed = NULL;
        QUIETLY(late->close(late, dxpl));
    }
    return status;
}

/* While a file has another open, native closes only what has an identifier. That is gone by now, so
 * the close is tried again after the next. */
static void close_late(struct handle *handle, hid_t dxpl)
{
    if (close_file(handle, dxpl, false) >= 0)
        return;
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (handle->file->handles && !handle->file->unclosed && handle_flush_file(handle) >= 0)
        handle->file->unclosed = handle;
    else
        errors_print("cannot close '%s': %s", handle->file->name, cause);
}

static herr_t file_close(void *object, hid_t dxpl, void **request)
{
    return drain_postpones_close(object, close_late) ? 0
                                                     : close_file(object, dxpl, !library_closing);
}

const H5VL_file_class_t file_callbacks = {file_create,   file_open,     file_get,
                                          file_specific, file_optional, file_close};
