#include "object/file.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

bool library_closing;
static struct link all_files = LIST_EMPTY(all_files);
static struct table by_number;

static struct file *allocate(const char *name)
{
    struct file *file = memory_zalloc(sizeof *file);
    if (!file || !(file->name = memory_strdup(name))) {
        memory_free(file);
        return NULL;
    }
    file->references = 1;
    file->restrictions = READ_ONLY;
    file->dxpl = *h5.default_dxpl;
    list_init(&file->datasets);
    list_init(&file->pending);
    list_init(&file->held);
    list_init(&file->postponed);
    list_init(&file->grown);
    list_init(&file->in_waiting);
    list_append(&all_files, &file->in_all);
    return file;
}

static void take_settings(struct file *file, const struct file *from)
{
    file->restrictions |= from->restrictions & (FROM_DRIVER | NO_DATASET_FLUSH);
    file->budget = from->budget;
    file->max_age_ns = from->max_age_ns;
    file->threads = from->threads;
    file->mpi = from->mpi;
    file->ranks = from->ranks;
    file->loads_whole = from->loads_whole;
    file->collective_metadata = from->collective_metadata;
    file->destination = from->destination;
    file->report = from->destination ? from->destination->report : NULL;
}

struct file *file_new(const char *name, const struct options *options, bool shared)
{
    struct options resolved = *options;
    options_resolve(&resolved, shared);
    struct file *file = allocate(name);
    if (file)
        take_settings(file, &(struct file){.budget = resolved.budget,
                                           .max_age_ns = resolved.max_age_ns,
                                           .threads = resolved.threads,
                                           .mpi = resolved.mpi,
                                           .destination = destination_for(options)});
    return file;
}

struct file *file_after(struct file *file)
{
    struct link *link = file ? file->in_all.next : all_files.next;
    struct file *next = link == &all_files ? NULL : OWNER(link, struct file, in_all);
    if (next)
        next->references++;
    file_release(file);
    return next;
}

struct file *file_find(unsigned long number)
{
    struct file *file = (struct file *)table_find(&by_number, number, NULL);
    if (file)
        file->references++;
    return file;
}

static struct file *add(struct file *file, unsigned long number)
{
    file->number = number;
    if (number)
        table_add(&by_number, &file->by_number, number);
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
        known->restrictions &= ~(unsigned)FROM_DRIVER | NO_HOLDING;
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
    file->inodes = inodes_of(name);
    file->restrictions |= parent->ranks == NO_MPI ? 0 : COLLECTIVE_ONLY;
    return add(file, number);
}

void file_release(struct file *file)
{
    if (!file || --file->references)
        return;
    file_print_failure(file);
    file_report(file);
    table_clear(&file->datasets_by_token, memory_free); /* the damaged ones */
    if (file->number)
        table_remove(&by_number, &file->by_number);
    list_remove(&file->in_all);
    free(file->failure_text);
    memory_free(file->name);
    memory_free(file);
}

void open_file_release(struct open_file *open_file)
{
    if (--open_file->references)
        return;
    file_release(open_file->file);
    memory_free(open_file);
}

void file_fail(struct file *file, const char *dataset, const char *cause)
{
    if (file_has_news(file))
        return;
    free(file->failure_text);
    file->failure = FAILURE_NEW;
    if (asprintf(&file->failure_text, "cannot write dataset '%s' of file '%s': %s", dataset,
                 file->name, cause) < 0)
        file->failure_text = NULL;
}

bool file_pays(struct file *file, enum failure owed)
{
    if (file->failure != FAILURE_NEW && file->failure != owed)
        return false;
    enum failure other =
        owed == FAILURE_OWED_TO_WRITE ? FAILURE_OWED_TO_CLOSE : FAILURE_OWED_TO_WRITE;
    file->failure = file->failure == FAILURE_NEW ? other : FAILURE_REPORTED;
    return true;
}

static const char *failure_of(const struct file *file)
{
    return file->failure_text ? file->failure_text : "buffered data did not reach the file";
}

herr_t file_raise(const struct file *file)
{
    return FAIL(write_error, "%s", failure_of(file));
}

void file_print_failure(struct file *file)
{
    if (file_pays(file, FAILURE_OWED_TO_CLOSE))
        errors_print("%s", failure_of(file));
}

void file_report(struct file *file)
{
    if (!file->report)
        return;
    report_note(file->report, file->budget, memory_peak(), 1);
    if (file->report == file->destination->report)
        file->destination->stale = file->destination->has_files = true;
}
