#include "defer/hold.h"

#include "base/memory.h"
#include "defer/drain.h"
#include "defer/inherit.h"
#include "defer/path.h"
#include "defer/profile.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "host/versions.h"

/* What native spends on the handles that we hold. */
static size_t held_bytes;

static bool is_default(hid_t dapl)
{
    return dapl == *h5.default_dapl;
}

static bool same_access(const struct dataset *dataset, hid_t dapl)
{
    if (dataset->access == H5P_DEFAULT || is_default(dapl))
        return dataset->access == H5P_DEFAULT && is_default(dapl);
    return h5.H5Pequal(dataset->access, dapl) > 0;
}

/* Native refuses to open a dataset under two prefixes at once. */
static bool has_prefix(hid_t dapl)
{
    return dapl != H5P_DEFAULT && !is_default(dapl) && h5.H5Pget_efile_prefix(dapl, NULL, 0) != 0;
}

static struct handle *unhold(struct dataset *dataset)
{
    struct handle *handle = dataset->held;
    path_unindex(handle);
    list_remove(&dataset->in_held);
    memory_refund(dataset->held_charge);
    held_bytes -= dataset->held_charge;
    dataset->held = NULL;
    return handle;
}

struct handle *hold_reopen(const struct handle *parent, const char *name, hid_t dapl)
{
    struct handle *handle = path_find(parent, name);
    if (!handle || !same_access(handle->dataset, dapl))
        return NULL;
    return unhold(handle->dataset);
}

void hold_before_open(hid_t dapl)
{
    if (anything_pending() && has_prefix(dapl))
        drain_held(DRAIN_QUERY);
}

static void fail_to_close(const struct handle *handle)
{
    struct file *file = handle->dataset ? handle->dataset->file : NULL;
    if (!file || !file->handles)
        file = handle->origin->file;
    char cause[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (file)
        file_fail(file, handle->path ? path_name(handle->path) : "(unnamed)", cause);
    else
        errors_print("cannot close a dataset: %s", cause);
}

/* HDF5 crashes after a connector fails to close a dataset, so the failure waits for the file. */
static void close_below(struct handle *handle, hid_t dxpl)
{
    if (handle->dataset && dataset_has_one_handle(handle->dataset))
        reports_harvest(handle->dataset);
    if (BELOW(lower_of(handle), dataset_cls.close, handle->below, dxpl, NULL) < 0)
        fail_to_close(handle);
    dataset_detach(handle);
}

bool hold_opened(struct handle *handle, hid_t dapl, bool created)
{
    if (!handle->origin->file)
        return true;
    struct dataset *dataset = dataset_attach(handle, created);
    if (!dataset)
        return true;
    if (dataset_has_one_handle(dataset)) {
        if (!is_default(dapl) && file_may_buffer(dataset->file))
            dataset->access = h5.H5Pcopy(dapl);
        room_for_bytes(dataset->file, 1);
        return true;
    }
    bool only_held = dataset->held && dataset->handles.next->next == dataset->handles.previous;
    if (!only_held || dataset->journal_slot || dataset->inherited || same_access(dataset, dapl))
        return true;
    drain_dataset(dataset, DRAIN_DATASET_CLOSE);
    close_below(handle, *h5.default_dxpl);
    return false;
}

static size_t charge_for(struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    uint64_t bytes = volume(profile->rank, profile->dims) * profile->element + profile->tile_bytes;
    return open_dataset_bytes() +
           (dataset->cached_below ? min_u64(bytes, profile_cache_bytes(dataset)) : 0);
}

/* Holding every dataset is slower than closing it, but each close of a partly written chunk would
 * compress it again. */
static bool worth_holding(const struct dataset *dataset)
{
    const struct log *log = &dataset->log;
    const struct profile *profile = dataset->profile;
    if (dataset->habits.reopened || dataset->file->many_ranks)
        return true;
    return profile->filtered && log->pieces &&
           log->used < volume(profile->rank, profile->dims) * profile->element;
}

static bool may_hold(const struct handle *handle, size_t charge)
{
    const struct dataset *dataset = handle->dataset;
    const struct file *file = dataset->file;
    /* Natively, closing a dataset puts its data where the file on disk says that it is. */
    if (process_is_worker && (!file->created || file->flushed))
        return false;
    /* Ranks that differ in what they keep open would differ in the metadata that they read. */
    if (file->many_ranks && file->collective_metadata)
        return false;
    return !dataset->profile->filter_may_go && handle->origin->open &&
           handle->origin->file == file && file_may_buffer(file) && !file->swmr &&
           !dataset->corked && !file->mounted && lower_of(handle)->has_tokens &&
           held_bytes + charge <= file->budget / 2 && room_is_free(file, charge) &&
           dataset->access >= 0 && !has_prefix(dataset->access);
}

static void hold(struct handle *handle, size_t charge)
{
    struct dataset *dataset = handle->dataset;
    /* On a shared file every rank must make the same opens, so none is skipped. */
    if (dataset->file->many_ranks) {
        memory_free(handle->path);
        handle->path = NULL;
    }
    dataset->held = handle;
    dataset->held_charge = charge;
    dataset->habits.reopened = true;
    held_bytes += charge;
    memory_charge(charge);
    list_append(&dataset->file->held, &dataset->in_held);
    path_index(handle);
}

void hold_or_close(struct handle *handle, hid_t dxpl)
{
    struct dataset *dataset = handle->dataset;
    if (dataset && dataset_has_one_handle(dataset)) {
        /* The journal has charged for this one, which must wait for the other ranks. */
        if (dataset->journal_slot) {
            hold(handle, 0);
            return;
        }
        if (dataset->inherited && handle->origin->open) {
            hold(handle, 0);
            return;
        }
        if (dataset->inherited)
            inherited_forget(handle->origin);
        if (dataset_pending(dataset) && worth_holding(dataset)) {
            size_t charge = charge_for(dataset);
            if (may_hold(handle, charge)) {
                hold(handle, charge);
                return;
            }
        }
        drain_dataset(dataset, DRAIN_DATASET_CLOSE);
    }
    close_below(handle, dxpl);
    handle_free(handle);
}

void hold_release(struct dataset *dataset)
{
    if (!dataset->held)
        return;
    struct handle *handle = unhold(dataset);
    close_below(handle, *h5.default_dxpl);
    handle_free(handle);
}

void hold_abandon(struct handle *handle)
{
    if (!handle->dataset)
        return;
    if (handle->dataset->inherited && dataset_has_one_handle(handle->dataset))
        inherited_forget(handle->origin);
    drain_dataset(handle->dataset, DRAIN_DATASET_CLOSE);
    if (dataset_has_one_handle(handle->dataset))
        reports_harvest(handle->dataset);
    dataset_detach(handle);
}
