/* Where the `report` option sends counters. */
#pragma once

#include "report/options.h"
#include "report/report.h"

/* Never freed: a program that closes HDF5 and uses it again adds to the same report. */
struct destination {
    struct destination *next;
    struct report *report;
    bool stale, has_files;
    bool delegated; /* another rank reports for this one, unless this one has files of its own */
    char path[];
};

/* NULL if these options ask for no report. From now on one will be published there. */
struct destination *destination_for(const struct options *options);

void destinations_publish(void);

/* In a forked child, whose parent reports what has happened so far. */
void destinations_forget(void);

/* Charges the time from now on to `account`, or to none. Returns the account before. */
uint64_t *report_charge_time(uint64_t *account);
