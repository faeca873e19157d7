#include "object/dataset.h"

#include "base/memory.h"
#include "object/mapped.h"

#include <assert.h>
#include <string.h>

enum {
    RECENTS = 8192
};

uint64_t history_epoch;

/* Datasets that were changed and closed lately. A collision costs speed, and nothing else. */
static struct recent {
    uint32_t tag;
    struct usage usage;
} recents[RECENTS];

static struct recent *recent_of(uint64_t hash)
{
    return &recents[hash % RECENTS];
}

static bool identify(struct handle *handle, H5O_info2_t *info)
{
    struct lower *lower = &handle->open_file->lower;
    info->type = H5O_TYPE_UNKNOWN;
    if (!lower->has_tokens)
        return false;
    if (handle_info(handle, info) >= 0 && info->type == H5O_TYPE_DATASET)
        return true;
    h5.H5Eclear2(H5E_DEFAULT);
    lower->has_tokens = lower->native;
    return false;
}

static struct dataset *find(struct file *file, const H5O_token_t *token, uint64_t hash)
{
    for (struct table_node *node = NULL;
         (node = table_find(&file->datasets_by_token, hash, node));) {
        struct dataset *dataset = OWNER(node, struct dataset, by_token);
        if (memcmp(&dataset->token, token, sizeof *token) == 0)
            return dataset;
    }
    return NULL;
}

static struct dataset *make(struct file *file, const H5O_token_t *token, uint64_t hash,
                            bool created)
{
    struct dataset *dataset = memory_alloc(sizeof *dataset);
    if (!dataset)
        return NULL;
    *dataset = (struct dataset){.file = file, .token = *token, .history.epoch = history_epoch};
    dataset->creation = created ? CREATED : NOT_CREATED;
    file->references++;
    list_init(&dataset->handles);
    list_init(&dataset->in_grown);
    list_append(&file->datasets, &dataset->in_file);
    table_add(&file->datasets_by_token, &dataset->by_token, hash);
    if (!created && recent_of(hash)->tag == hash >> 32)
        dataset->usage = recent_of(hash)->usage;
    dataset->restrictions = mapped_recall(file, token, created) ? EXPOSED : 0;
    return dataset;
}

static void forget(struct dataset *dataset)
{
    table_remove(&dataset->file->datasets_by_token, &dataset->by_token);
    memory_free(dataset);
}

/* A reference to the file with this number, in which the handle's object lies. */
static struct file *file_numbered(const struct handle *handle, unsigned long number)
{
    struct file *parent = handle->open_file->file;
    if (number == parent->number || !parent->number) {
        parent->references++;
        return parent;
    }
    struct file *known = file_find(number);
    if (known)
        return known;
    char name[PATH_MAX] = "";
    H5VL_file_get_args_t args = {H5VL_FILE_GET_NAME,
                                 .args.get_name = {handle->type, sizeof name, name, &(size_t){0}}};
    if (ASK_BELOW(handle, file_cls.get, &args) < 0)
        h5.H5Eclear2(H5E_DEFAULT);
    return file_reached_from(parent, number, name);
}

struct dataset *dataset_attach(struct handle *handle, bool created)
{
    struct file *parent = handle->open_file->file;
    H5O_info2_t info;
    if (!identify(handle, &info)) {
        /* A new dataset is no other. One that was opened could be any. */
        if (!created || lower_of(handle)->has_tokens)
            return NULL;
        info.fileno = parent->number;
        memset(&info.token, 0xff, sizeof info.token);
        memcpy(&info.token, &handle->serial, sizeof handle->serial);
    }

    struct file *file = file_numbered(handle, info.fileno);
    if (!file)
        return NULL;
    uint64_t hash = hash_bytes(file->number, &info.token, sizeof info.token);
    struct dataset *dataset = find(file, &info.token, hash);
    struct dataset *lost = dataset && list_empty(&dataset->handles) ? dataset : NULL;
    if (!dataset || lost)
        dataset = make(file, &info.token, hash, created);
    if (dataset && lost) {
        dataset->damaged = !created;
        forget(lost);
    }
    if (dataset) {
        list_append(&dataset->handles, &handle->in_dataset);
        handle->file = file;
    }
    file_release(file);
    return handle->dataset = dataset;
}

static void destroy(struct dataset *dataset)
{
    assert(!dataset_pending(dataset) && !dataset->pinned);
    if (dataset->history.written || dataset->history.resized) {
        uint64_t hash = dataset->by_token.hash;
        dataset->usage.reopened = true;
        *recent_of(hash) = (struct recent){(uint32_t)(hash >> 32), dataset->usage};
    }
    if (dataset->layout || dataset->access != H5P_DEFAULT) {
        struct quiet quiet = quiet_begin();
        layout_free(dataset->layout);
        if (dataset->attachment)
            dataset->attachment->free(dataset->attachment);
        close_keeping_errors(h5.H5Pclose, dataset->access);
        quiet_end(quiet);
    }
    struct file *file = dataset->file;
    list_remove(&dataset->in_file);
    if (!dataset->damaged)
        forget(dataset);
    file_release(file);
}

void dataset_detach(struct handle *handle)
{
    struct dataset *dataset = handle->dataset;
    if (!dataset)
        return;
    handle->dataset = NULL;
    handle->file = handle->open_file->file;
    list_remove(&handle->in_dataset);
    if (list_empty(&dataset->handles))
        destroy(dataset);
}

void dataset_fail(struct dataset *dataset)
{
    char cause[NAME_MAX_BYTES], name[NAME_MAX_BYTES];
    errors_take_cause(cause, sizeof cause);
    if (!file_has_news(dataset->file)) {
        handle_name(dataset_handle(dataset), name);
        file_fail(dataset->file, name, cause);
    }
    dataset->damaged = true;
}

void dataset_report(struct dataset *dataset)
{
    if (!dataset->counters.count[COUNT_WRITES_IN])
        return;
    handle_report(dataset_handle(dataset), &dataset->counters);
    dataset->counters = (struct counters){0};
}

uint64_t dataset_runs(const struct dataset *dataset, const uint64_t *count, const uint64_t *step)
{
    unsigned rank = dataset->layout->rank;
    const uint64_t *storage = dataset_storage(dataset);
    uint64_t run[MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        run[d] = step && step[d] > 1 ? 1 : min_u64(count[d], storage[d]);
    return (volume(rank, count) - 1) / run_length(rank, storage, run) + 1;
}
