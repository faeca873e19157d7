#include "defer/file.h"

#include "base/memory.h"
#include "defer/dataset.h"
#include "defer/reports.h"

#include <stdio.h>
#include <stdlib.h>

struct link all_files = LIST_EMPTY(all_files);
bool library_closing, process_is_worker;
static struct table by_number;

static struct file *allocate(const char *name)
{
    struct file *file = memory_zalloc(sizeof *file);
    if (!file || !(file->name = memory_strdup(name))) {
        memory_free(file);
        return NULL;
    }
    file->references = 1;
    file->dxpl = *h5.default_dxpl;
    list_init(&file->datasets);
    list_init(&file->pending);
    list_init(&file->held);
    list_init(&file->lost);
    list_init(&file->grown);
    list_init(&file->in_waiting);
    list_append(&all_files, &file->in_all);
    return file;
}

static void take_settings(struct file *file, const struct file *from)
{
    file->budget = from->budget;
    file->max_age_ns = from->max_age_ns;
    file->threads = from->threads;
    file->mpi = from->mpi;
    file->many_ranks = from->many_ranks;
    file->mpi_driver = from->mpi_driver;
    file->loads_whole = from->loads_whole;
    file->collective_metadata = from->collective_metadata;
    file->collective_only = from->collective_only;
    file->destination = from->destination;
    file->report = from->destination ? destination_report(from->destination) : NULL;
}

struct file *file_new(const char *name, const struct options *options, bool many_ranks)
{
    struct options resolved = *options;
    options_resolve(&resolved, many_ranks);
    struct file *file = allocate(name);
    if (file)
        take_settings(file, &(struct file){.budget = resolved.budget,
                                           .max_age_ns = resolved.max_age_ns,
                                           .threads = resolved.threads,
                                           .mpi = resolved.mpi,
                                           .many_ranks = many_ranks,
                                           .destination = destination_for(options)});
    return file;
}

static uint64_t hash_number(unsigned long number)
{
    return hash_bytes(0, &number, sizeof number);
}

struct file *file_find(unsigned long number)
{
    struct table_node *node = NULL;
    while ((node = table_find(&by_number, hash_number(number), node))) {
        struct file *file = OWNER(node, struct file, by_number);
        if (file->number == number) {
            file->references++;
            return file;
        }
    }
    return NULL;
}

static struct file *add(struct file *file, unsigned long number)
{
    file->number = number;
    if (number)
        table_add(&by_number, &file->by_number, hash_number(number));
    return file;
}

struct file *file_register(struct file *file, unsigned long number)
{
    struct file *known = file_find(number);
    if (!known)
        return add(file, number);
    if (!known->handles) {
        char *name = known->name;
        known->name = file->name;
        file->name = name;
        take_settings(known, file);
    }
    file_release(file);
    return known;
}

struct file *file_reached_from(const struct file *parent, unsigned long number, const char *name)
{
    struct file *file = allocate(name);
    if (!file)
        return NULL;
    take_settings(file, parent);
    file->place = place_of(name);
    file->collective_only = parent->mpi_driver;
    return add(file, number);
}

void file_release(struct file *file)
{
    if (!file || --file->references)
        return;
    file_print_failure(file);
    reports_note(file);
    datasets_forget_lost(file);
    if (file->number)
        table_remove(&by_number, &file->by_number);
    list_remove(&file->in_all);
    free(file->failure);
    memory_free(file->name);
    memory_free(file);
}

void origin_release(struct origin *origin)
{
    if (--origin->references)
        return;
    file_release(origin->file);
    memory_free(origin);
}

void file_fail(struct file *file, const char *dataset, const char *cause)
{
    if (file_has_news(file))
        return;
    free(file->failure);
    file->failed = true;
    file->write_failed = file->close_failed = false;
    if (asprintf(&file->failure, "cannot write dataset '%s' of file '%s': %s", dataset, file->name,
                 cause) < 0)
        file->failure = NULL;
}

static const char *failure_of(const struct file *file)
{
    return file->failure ? file->failure : "buffered data did not reach the file";
}

herr_t file_raise(const struct file *file)
{
    return FAIL(write_error, "%s", failure_of(file));
}

void file_print_failure(struct file *file)
{
    if (file_has_news(file))
        errors_print("%s", failure_of(file));
    file->close_failed = file->failed;
}
