#include "defer/caches.h"

#include "base/memory.h"
#include "defer/errand.h"
#include "defer/io.h"

static bool is_cached(const struct dataset *dataset)
{
    return dataset->emitted && !dataset->file->many_ranks &&
           lower_of(dataset_handle(dataset))->native;
}

void caches_flush(struct file *file)
{
    if (!file->emitted)
        return;
    file->emitted = false;
    struct errand errand = errand_begin();
    /* A flush reaches only the datasets that were opened through the same H5Fopen. */
    const struct origin *flushed = NULL;
    LIST_EACH (link, &file->datasets) {
        struct dataset *dataset = OWNER(link, struct dataset, in_file);
        const struct handle *handle = dataset_handle(dataset);
        if (is_cached(dataset) && handle->origin != flushed) {
            flushed = handle->origin;
            if (handle_flush_file(handle) < 0)
                dataset_fail(dataset);
        }
        dataset->emitted = false;
    }
    errand_end(errand);
}

void caches_empty_sieve(struct dataset *dataset, bool in_iteration)
{
    /* The MPI-IO driver has none. */
    if (!is_cached(dataset) || dataset->profile->chunked || dataset->file->mpi_driver)
        return;
    if (!in_iteration) {
        caches_flush(dataset->file);
        return;
    }
    const struct handle *handle = dataset_handle(dataset);
    H5VL_dataset_specific_args_t args = {H5VL_DATASET_FLUSH, .args.flush = {H5I_INVALID_HID}};
    struct errand errand = errand_begin();
    if (BELOW(lower_of(handle), dataset_cls.specific, handle->below, &args, *h5.default_dxpl,
              NULL) < 0)
        dataset_fail(dataset);
    errand_end(errand);
}

/* A read outside the buffer writes it out. If both ends lie inside, it holds everything. */
static void read_both_ends(struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    struct errand errand = errand_begin();
    struct io io = io_open(dataset);
    void *element = memory_alloc(profile->element);
    for (int last = 0; element && last < 2; last++) {
        struct box end;
        for (unsigned d = 0; d < profile->rank; d++) {
            end.start[d] = last ? profile->dims[d] - 1 : 0;
            end.count[d] = 1;
        }
        io_read_frame(&io, &end, element);
    }
    memory_free(element);
    io_close(&io);
    errand_end(errand);
}

void caches_prepare_for_copy(void)
{
    LIST_EACH (in_all, &all_files) {
        struct file *file = OWNER(in_all, struct file, in_all);
        if (!file->sieved)
            continue;
        file->sieved = false;
        LIST_EACH (link, &file->datasets) {
            struct dataset *dataset = OWNER(link, struct dataset, in_file);
            if (is_cached(dataset) && !dataset->profile->chunked)
                read_both_ends(dataset);
        }
    }
}
