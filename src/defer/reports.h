/* Collecting counters for the `report` option. */
#pragma once

#include "report/counters.h"
#include "report/options.h"

struct dataset;
struct destination;
struct file;
struct handle;

/* Where these options send the report, or NULL. From now on one will be published there. */
struct destination *destination_for(const struct options *options);
struct report *destination_report(struct destination *destination);

/* Another rank reports for this one, unless this one has files of its own. */
void destination_delegate(struct destination *destination);

void reports_add(struct file *file, const struct handle *dataset, const struct counters *counters);

/* Moves a dataset's counters to its file and its report. It must still have a handle. */
void reports_harvest(struct dataset *dataset);

/* Records a file's budget and the peak of memory. */
void reports_note(struct file *file);

void reports_publish(void);

/* In a forked child, whose parent reports what has happened so far. */
void reports_disown(void);

/* Time is charged to one phase of one dataset at a time, and only for a report. */
struct timing {
    uint64_t *account;
    bool running;
};
struct timing phase_enter(struct dataset *dataset, enum phase phase);
void phase_leave(struct timing outer);
