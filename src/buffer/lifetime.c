#include "buffer/lifetime.h"

#include "buffer/budget.h"
#include "buffer/drain.h"
#include "buffer/held.h"
#include "buffer/inherit.h"
#include "buffer/policy.h"

bool process_is_worker;

static bool same_access(const struct dataset *dataset, hid_t dapl)
{
    if (dataset->access == H5P_DEFAULT || dapl == *h5.default_dapl)
        return dataset->access == H5P_DEFAULT && dapl == *h5.default_dapl;
    return h5.H5Pequal(dataset->access, dapl) > 0;
}

/* Native refuses to open a dataset under two prefixes at once. */
static bool has_prefix(hid_t dapl)
{
    return dapl != H5P_DEFAULT && dapl != *h5.default_dapl &&
           h5.H5Pget_efile_prefix(dapl, NULL, 0) != 0;
}

struct handle *hold_reopen(const struct handle *parent, const char *name, hid_t dapl)
{
    struct handle *handle = held_find(parent, name);
    if (!handle || !same_access(handle->dataset, dapl))
        return NULL;
    return held_take(handle->dataset);
}

void hold_before_open(const struct handle *parent, hid_t dapl)
{
    if (anything_pending() && has_prefix(dapl))
        drain_held(parent->file, DRAIN_QUERY);
}

bool hold_opened(struct handle *handle, hid_t dapl, bool created)
{
    if (!handle->open_file->file)
        return true;
    struct dataset *dataset = dataset_attach(handle, created);
    if (!dataset)
        return true;
    if (dataset_has_one_handle(dataset)) {
        if (dapl != *h5.default_dapl && file_may_buffer(dataset->file))
            dataset->access = h5.H5Pcopy(dapl);
        budget_make_room(dataset->file, 1);
        return true;
    }
    bool only_held = dataset->held && dataset->handles.next->next == dataset->handles.previous;
    if (!only_held || dataset->pinned || dataset->state != BUFFERED || same_access(dataset, dapl))
        return true;
    drain_dataset(dataset, DRAIN_DATASET_CLOSE);
    close_below(handle, *h5.default_dxpl);
    return false;
}

static size_t charge_for(struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    uint64_t bytes = volume(layout->rank, dataset->dims) * layout->element + layout->tile_bytes;
    return open_dataset_bytes() +
           (dataset->history.native_cache ? min_u64(bytes, history_cache_bytes(dataset)) : 0);
}

static bool may_hold(const struct handle *handle, size_t charge)
{
    const struct dataset *dataset = handle->dataset;
    const struct file *file = dataset->file;
    /* Natively, closing a dataset puts its data where the file on disk says that it is. */
    if (process_is_worker && file->age != FILE_CREATED)
        return false;
    if (file->restrictions & NO_DATASET_FLUSH && !dataset->layout->chunked)
        return false; /* see caches_empty_sieve */
    return !dataset->layout->filter_may_go && handle->open_file->state != OPEN_FILE_CLOSED &&
           handle->open_file->file == file && file_may_buffer(file) &&
           !((file->restrictions | dataset->restrictions) & NO_HOLDING) &&
           lower_of(handle)->has_tokens && held_bytes + charge <= file->budget / 2 &&
           budget_has_room(file, charge) && dataset->access >= 0 && !has_prefix(dataset->access);
}

static bool try_to_hold(struct handle *handle)
{
    struct dataset *dataset = handle->dataset;
    size_t charge = 0;
    /* Whoever has pinned one has charged for it. */
    if (!dataset->pinned &&
        (dataset->state != INHERITED || handle->open_file->state == OPEN_FILE_CLOSED)) {
        if (dataset->state != BUFFERED || !policy_worth_holding(dataset))
            return false;
        charge = charge_for(dataset);
        if (!may_hold(handle, charge))
            return false;
    }
    held_add(handle, charge);
    return true;
}

static void empty_for_close(struct handle *handle)
{
    if (handle->dataset->state == INHERITED && dataset_has_one_handle(handle->dataset))
        inherited_forget(handle->open_file);
    drain_dataset(handle->dataset, DRAIN_DATASET_CLOSE);
}

void hold_or_close(struct handle *handle, hid_t dxpl)
{
    if (handle->dataset && dataset_has_one_handle(handle->dataset)) {
        if (try_to_hold(handle))
            return;
        if (dataset_pending(handle->dataset))
            empty_for_close(handle);
    }
    close_below(handle, dxpl);
    handle_free(handle);
}

void hold_abandon(struct handle *handle)
{
    if (!handle->dataset)
        return;
    empty_for_close(handle);
    if (dataset_has_one_handle(handle->dataset))
        dataset_report(handle->dataset);
    dataset_detach(handle);
}
