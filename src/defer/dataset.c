#include "defer/dataset.h"

#include "base/memory.h"
#include "defer/errand.h"
#include "defer/mapped.h"
#include "defer/profile.h"
#include "defer/reports.h"

#include <assert.h>
#include <string.h>

enum {
    MEMORIES = 8192
};

static struct table by_identity;

/* Datasets that were changed and closed lately. A collision costs speed, and nothing else. */
static struct memory {
    uint32_t tag;
    struct habits habits;
} memories[MEMORIES];

static struct memory *memory_of(uint64_t hash)
{
    return &memories[hash % MEMORIES];
}

static bool identify(struct handle *handle, H5O_info2_t *info)
{
    struct lower *lower = &handle->origin->lower;
    H5VL_object_get_args_t args = {H5VL_OBJECT_GET_INFO, .args.get_info = {H5O_INFO_BASIC, info}};
    info->type = H5O_TYPE_UNKNOWN;
    if (!lower->has_tokens)
        return false;
    if (handle_get(handle, &args) >= 0 && info->type == H5O_TYPE_DATASET)
        return true;
    h5.H5Eclear2(H5E_DEFAULT);
    lower->has_tokens = lower->native;
    return false;
}

static struct dataset *find(const struct file *file, const H5O_token_t *token, uint64_t hash)
{
    for (struct table_node *node = NULL; (node = table_find(&by_identity, hash, node));) {
        struct dataset *dataset = OWNER(node, struct dataset, by_identity);
        if (dataset->file == file && memcmp(&dataset->token, token, sizeof *token) == 0)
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
    *dataset = (struct dataset){
        .file = file, .token = *token, .created = created, .epoch = profiles_epoch};
    file->references++;
    list_init(&dataset->handles);
    list_init(&dataset->in_pending);
    list_init(&dataset->in_held);
    list_init(&dataset->in_grown);
    list_append(&file->datasets, &dataset->in_file);
    table_add(&by_identity, &dataset->by_identity, hash);
    if (!created && memory_of(hash)->tag == hash >> 32)
        dataset->habits = memory_of(hash)->habits;
    mapped_recall(dataset);
    return dataset;
}

static void forget(struct dataset *dataset)
{
    table_remove(&by_identity, &dataset->by_identity);
    list_remove(&dataset->in_file);
    memory_free(dataset);
}

void datasets_forget_lost(struct file *file)
{
    LIST_EACH (link, &file->lost)
        forget(OWNER(link, struct dataset, in_file));
}

/* A reference to the file with this number, in which the handle's object lies. */
static struct file *file_numbered(const struct handle *handle, unsigned long number)
{
    struct file *parent = handle->origin->file;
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
    if (BELOW(lower_of(handle), file_cls.get, handle->below, &args, *h5.default_dxpl, NULL) < 0)
        h5.H5Eclear2(H5E_DEFAULT);
    return file_reached_from(parent, number, name);
}

struct dataset *dataset_attach(struct handle *handle, bool created)
{
    struct file *parent = handle->origin->file;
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
    if (dataset)
        list_append(&dataset->handles, &handle->in_dataset);
    file_release(file);
    return handle->dataset = dataset;
}

static void destroy(struct dataset *dataset)
{
    assert(!dataset_pending(dataset) && !dataset->journal_slot);
    if (dataset->written || dataset->resized) {
        uint64_t hash = dataset->by_identity.hash;
        dataset->habits.reopened = true;
        *memory_of(hash) = (struct memory){(uint32_t)(hash >> 32), dataset->habits};
    }
    if (dataset->profile || dataset->access != H5P_DEFAULT) {
        struct quiet quiet = quiet_begin();
        profile_free(dataset);
        if (dataset->access != H5P_DEFAULT)
            h5.H5Pclose(dataset->access);
        quiet_end(quiet);
    }
    struct file *file = dataset->file;
    if (dataset->damaged) {
        list_remove(&dataset->in_file);
        list_append(&file->lost, &dataset->in_file);
    } else {
        forget(dataset);
    }
    file_release(file);
}

void dataset_detach(struct handle *handle)
{
    struct dataset *dataset = handle->dataset;
    if (!dataset)
        return;
    handle->dataset = NULL;
    list_remove(&handle->in_dataset);
    if (list_empty(&dataset->handles))
        destroy(dataset);
}

hid_t dataset_get(const struct handle *handle, H5VL_dataset_get_t what)
{
    /* Each of these queries has one identifier, in the same place, as its result. */
    H5VL_dataset_get_args_t args = {what, .args.get_space = {H5I_INVALID_HID}};
    /* Native converts the fill value for this one, which would fix the transfer settings of the
     * program's call. The others cannot have a fresh context: a committed type needs the caller's.
     */
    bool converts = what == H5VL_DATASET_GET_DCPL;
    struct errand errand = converts ? errand_begin() : (struct errand){0};
    herr_t status =
        BELOW(lower_of(handle), dataset_cls.get, handle->below, &args, *h5.default_dxpl, NULL);
    if (converts)
        errand_end(errand);
    return status < 0 ? H5I_INVALID_HID : args.args.get_space.space_id;
}

int dataset_extent(const struct dataset *dataset, uint64_t *dims, uint64_t *max_dims)
{
    hid_t space = dataset_get(dataset_handle(dataset), H5VL_DATASET_GET_SPACE);
    if (space < 0)
        return -1;
    int rank = h5.H5Sget_simple_extent_dims(space, dims, max_dims);
    h5.H5Sclose(space);
    return rank;
}

H5D_space_status_t dataset_status(const struct dataset *dataset)
{
    H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
    H5VL_dataset_get_args_t args = {H5VL_DATASET_GET_SPACE_STATUS,
                                    .args.get_space_status = {&status}};
    const struct handle *handle = dataset_handle(dataset);
    BELOW(lower_of(handle), dataset_cls.get, handle->below, &args, *h5.default_dxpl, NULL);
    return status;
}

bool dataset_ask(const struct handle *handle, int operation, void *arguments)
{
    H5VL_optional_args_t args = {operation, arguments};
    if (BELOW(lower_of(handle), dataset_cls.optional, handle->below, &args, *h5.default_dxpl,
              NULL) >= 0)
        return true;
    h5.H5Eclear2(H5E_DEFAULT);
    return false;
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

void dataset_check(const struct dataset *dataset)
{
    assert(!list_empty(&dataset->handles));
    assert(dataset_pending(dataset) || (!dataset->log.pieces && !dataset_grown(dataset)));
    assert(!dataset->held || dataset_pending(dataset) || dataset->journal_slot);
    assert(!dataset_pending(dataset) || dataset->profile);
    (void)dataset;
}
