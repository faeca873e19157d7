#include "report/destination.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static struct destination *destinations;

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

void destinations_publish(void)
{
    for (struct destination *at = destinations; at; at = at->next) {
        if (at->stale && (at->has_files || !at->delegated))
            report_publish(at->report, at->path);
        at->stale = false;
    }
}

void destinations_forget(void)
{
    while (destinations) {
        struct destination *gone = destinations;
        destinations = gone->next;
        report_free(gone->report);
        free(gone);
    }
}

uint64_t *report_charge_time(uint64_t *account)
{
    static uint64_t *current, since;
    uint64_t now = clock_ns(CLOCK_MONOTONIC), *previous = current;
    if (current)
        *current += now - since;
    since = now;
    current = account;
    return previous;
}
