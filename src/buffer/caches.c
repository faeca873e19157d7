#include "buffer/caches.h"

#include "buffer/drain.h"
#include "store/io.h"

static bool is_cached(const struct dataset *dataset)
{
    return dataset->history.native_cache == OURS_CACHED &&
           !(dataset->file->restrictions & NO_ALLOCATING) &&
           lower_of(dataset_handle(dataset))->native;
}

/* Flushing a whole file breaks it in an iteration. It also walks all identifiers, and crashes if a
 * driver closes one meanwhile. */
static void flush(struct dataset *dataset, bool whole_file)
{
    const struct handle *handle = dataset_handle(dataset);
    H5VL_dataset_specific_args_t args = {H5VL_DATASET_FLUSH, .args.flush = {H5I_INVALID_HID}};
    if (whole_file ? handle_flush_file(handle) < 0
                   : ASK_BELOW(handle, dataset_cls.specific, &args) < 0)
        dataset_fail(dataset);
}

void caches_flush(struct file *file)
{
    if (!file->stored || file_is_busy(file))
        return;
    file->stored = false;
    struct drain drain = drain_begin(file);
    bool one_by_one = (file->restrictions & (ODD_DRIVER | NO_DATASET_FLUSH)) == ODD_DRIVER;
    /* A flush reaches only the datasets that were opened through the same H5Fopen. */
    const struct open_file *flushed = NULL;
    EACH_DATASET (dataset, &file->datasets, in_file) {
        if (is_cached(dataset) && dataset_handle(dataset)->open_file != flushed) {
            flushed = one_by_one ? NULL : dataset_handle(dataset)->open_file;
            flush(dataset, flushed);
        }
        dataset->history.native_cache &= MAYBE_CACHED;
    }
    drain_end(drain);
}

/* A read outside the buffer writes it out. If both ends lie inside, it holds everything. */
static void read_both_ends(struct dataset *dataset)
{
    const struct layout *layout = dataset->layout;
    struct io io;
    bool open = io_open(&io, dataset);
    for (int last = 0; open && last < 2; last++) {
        struct box end;
        for (unsigned d = 0; d < layout->rank; d++) {
            end.start[d] = last ? dataset->dims[d] - 1 : 0;
            end.count[d] = 1;
        }
        io_read_frame(&io, &end, io.workspace.image);
    }
    if (io_close(&io) < 0 && open)
        dataset_fail(dataset);
}

void caches_empty_sieve(struct dataset *dataset, bool in_iteration)
{
    if (!is_cached(dataset) || dataset->layout->chunked || dataset->file->restrictions & NO_SIEVING)
        return;
    if (!in_iteration && !file_is_busy(dataset->file)) {
        caches_flush(dataset->file);
        return;
    }
    struct drain drain = drain_begin(dataset->file);
    if (dataset->file->restrictions & NO_DATASET_FLUSH)
        read_both_ends(dataset); /* enough, since such a dataset is never held */
    else
        flush(dataset, false);
    drain_end(drain);
}

void caches_prepare_for_copy(const struct file *caller)
{
    EACH_FILE (file) {
        if (!file->sieved || (file != caller && file_is_busy(file)))
            continue;
        file->sieved = false;
        struct drain drain = drain_begin(file);
        EACH_DATASET (dataset, &file->datasets, in_file) {
            if (is_cached(dataset) && !dataset->layout->chunked && !dataset_is_locked(dataset))
                read_both_ends(dataset);
        }
        drain_end(drain);
    }
}
