#pragma once

#include "report/report.h"

enum {
    READ_REPORT_ERROR_MAX = 256
};

/* Adds a JSON report's rows to `report`. On failure, `error` names the cause and some rows may
 * have been added. */
bool read_report(struct report *report, FILE *in, char error[READ_REPORT_ERROR_MAX]);

/* The same for a file, with the cause on stderr. */
bool read_report_file(struct report *report, const char *path);
