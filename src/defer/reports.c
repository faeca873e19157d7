#include "defer/reports.h"

#include "base/clock.h"
#include "base/memory.h"
#include "defer/dataset.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

/* Never freed: a program that closes HDF5 and uses it again adds to the same report. */
static struct destination {
    struct destination *next;
    struct report *report;
    bool stale, has_files, delegated;
    char path[];
} * destinations;

struct destination *destination_for(const struct options *options)
{
    if (!*options->report)
        return NULL;
    struct destination *destination = destinations;
    while (destination && strcmp(destination->path, options->report) != 0)
        destination = destination->next;
    if (destination)
        return destination;

    size_t size = strlen(options->report) + 1;
    destination = malloc(sizeof *destination + size);
    struct report *report = destination ? report_new() : NULL;
    if (!report) {
        free(destination);
        return NULL;
    }
    *destination = (struct destination){destinations, report, .stale = true};
    memcpy(destination->path, options->report, size);
    return destinations = destination;
}

struct report *destination_report(struct destination *destination)
{
    return destination->report;
}

void destination_delegate(struct destination *destination)
{
    destination->delegated = true;
}

void reports_note(struct file *file)
{
    if (!file->report)
        return;
    report_note(file->report, file->budget, memory_peak(), 1);
    if (file->report == file->destination->report)
        file->destination->stale = file->destination->has_files = true;
}

void reports_add(struct file *file, const struct handle *dataset, const struct counters *counters)
{
    counters_merge(&file->counters, counters);
    if (file->report) {
        char name[NAME_MAX_BYTES];
        handle_name(dataset, name);
        report_add(file->report, file->name, name, counters);
        reports_note(file);
    }
}

void reports_harvest(struct dataset *dataset)
{
    if (!dataset->counters.count[COUNT_WRITES_IN])
        return;
    reports_add(dataset->file, dataset_handle(dataset), &dataset->counters);
    dataset->counters = (struct counters){0};
}

void reports_publish(void)
{
    for (struct destination *at = destinations; at; at = at->next) {
        if (at->stale && (at->has_files || !at->delegated))
            report_publish(at->report, at->path);
        at->stale = false;
    }
}

void reports_disown(void)
{
    LIST_EACH (link, &all_files) {
        struct file *file = OWNER(link, struct file, in_all);
        file->report = NULL;
        file->destination = NULL;
    }
    while (destinations) {
        struct destination *gone = destinations;
        destinations = gone->next;
        report_free(gone->report);
        free(gone);
    }
}

static uint64_t *account, since;

static uint64_t *switch_account(uint64_t *next)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC), *previous = account;
    if (account)
        *account += now - since;
    since = now;
    account = next;
    return previous;
}

struct timing phase_enter(struct dataset *dataset, enum phase phase)
{
    if (!dataset || !dataset->file->report)
        return (struct timing){0};
    return (struct timing){switch_account(&dataset->counters.nanoseconds[phase]), true};
}

void phase_leave(struct timing outer)
{
    if (outer.running)
        switch_account(outer.account);
}
