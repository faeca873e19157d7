#include "buffer/order.h"

#include "buffer/drain.h"
#include "buffer/inherit.h"
#include "host/native.h"
#include "object/history.h"
#include "store/fetch.h"

#include <string.h>

static bool may_be_virtual(struct dataset *dataset)
{
    /* Native has no virtual I/O beside other writers, where asking might need them all. And
     * learning the layout takes as long as opening the dataset. */
    const struct handle *handle = dataset_handle(dataset);
    if (!dataset->known_real)
        dataset->known_real = dataset->file->restrictions & OTHER_WRITERS ||
                              (!dataset->layout && lower_of(handle)->takes_chunks &&
                               native_has_storage(lower_of(handle), handle->below)) ||
                              (dataset_layout(dataset) && !dataset->layout->is_virtual);
    return !dataset->known_real;
}

bool order_may_alias(struct handle *handle)
{
    return !dataset_of(handle) || may_be_virtual(handle->dataset);
}

/* It goes by the last part of a name, since HDF5 looks for a source in several folders. */
static bool may_lead_to(const struct handle *alias, const struct file *file)
{
    size_t count = 0;
    char name[PATH_MAX];
    struct quiet quiet = quiet_begin();
    hid_t dcpl = handle_dataset_get(alias, H5VL_DATASET_GET_DCPL);
    bool may = h5.H5Pget_virtual_count(dcpl, &count) < 0;
    while (!may && count--)
        may = h5.H5Pget_virtual_filename(dcpl, count, name, sizeof name) < 0 || strchr(name, '%') ||
              !strcmp(basename(file->name), basename(strcmp(name, ".") ? name : alias->file->name));
    h5.H5Pclose(dcpl);
    quiet_end(quiet);
    return may;
}

bool order_is_blocked(struct handle *handle)
{
    bool blocked = dataset_is_locked(dataset_of(handle));
    if (blocked || !anything_pending() || !order_may_alias(handle))
        return blocked;
    EACH_FILE (file)
        blocked |= file_is_busy(file) && !list_empty(&file->pending) && may_lead_to(handle, file);
    return blocked || datasets_inherited;
}

void order_before_alias(struct handle *handle, bool writing, enum drain_reason reason)
{
    if (!handle->file || !order_may_alias(handle))
        return;
    drain_everything(handle->file, reason);
    if (writing)
        histories_distrust();
}

/* Buffered data that lies elsewhere in the dataset can go on waiting. */
static void drain_in_the_way(struct dataset *dataset, const struct selection *selection,
                             enum drain_reason reason)
{
    if (selection && dataset->layout->predictable &&
        !log_meets(&dataset->log, selection->start, selection->end))
        drain_extent(dataset);
    else
        drain_dataset(dataset, reason);
}

void order_before_write(struct request *write)
{
    order_before_alias(write->handle, true, DRAIN_ORDER);
    struct dataset *dataset = write->handle->dataset;
    if (!dataset)
        return;
    if (dataset_pending(dataset))
        drain_in_the_way(dataset, write->located ? &write->file : NULL, DRAIN_ORDER);
    dataset->history.written = true;
    dataset->history.native_cache |= MAYBE_CACHED;
    if (dataset->layout && write->located)
        history_note_rows(&dataset->history, write->file.start[0], write->file.end[0]);
    else if (dataset->layout)
        history_distrust(dataset);
}

/* Native gives the fill value of storage that does not exist yet by another path, which neither
 * transforms nor converts it in the same way. */
static bool reads_fill_plainly(const struct request *read)
{
    const struct conversion *conversion = conversion_from(read->handle->dataset, read->memory_type);
    return conversion && conversion->identical && !inspect_has_transform(read->dxpl);
}

bool order_before_read(struct request *read)
{
    if (anything_pending())
        order_before_alias(read->handle, false, DRAIN_READ);
    struct dataset *dataset = read->handle->dataset;
    if (!dataset)
        return true;
    if (dataset_pending(dataset))
        drain_in_the_way(dataset,
                         request_locate(read) && reads_fill_plainly(read) ? &read->file : NULL,
                         DRAIN_READ);
    dataset->history.native_cache |= MAYBE_CACHED;
    return !dataset->damaged;
}

herr_t order_refuse(const struct dataset *dataset)
{
    if (dataset && dataset->state ? dataset->state == INHERITED : datasets_inherited)
        return FAIL(bad_value,
                    "the parent process has yet to write data that it buffered before the "
                    "fork: call H5Fflush before forking");
    return FAIL(bad_value,
                "a filter or a driver cannot make this call on data that is being written");
}

herr_t order_read_locked(struct request *read)
{
    const struct dataset *dataset = read->handle->dataset;
    if (selects_nothing(read->file_space))
        return 0;
    const struct selection *file = &read->file;
    /* Chunks lie where they do in any extent. */
    if (!dataset || dataset->state < DRAINING || request_decode(read) ||
        !(read->located || (dataset->layout->chunked && file->rank == dataset->layout->rank &&
                            none_larger(file->rank, file->end, dataset->dims))))
        return order_refuse(dataset);
    struct log none = {.rank = dataset->log.rank, .tile = dataset->log.tile};
    return fetch_through_logs(read, dataset->state == DRAINING ? dataset->detached : &none,
                              &dataset->log);
}
