#include "report/report.h"

#include <stdlib.h>
#include <string.h>

struct report *report_new(void)
{
    struct report *report = calloc(1, sizeof *report);
    if (report) {
        report->totals.name = "";
        report->ranks = 1;
    }
    return report;
}

void report_free(struct report *report)
{
    if (report)
        table_clear(&report->rows, free);
    free(report);
}

static uint64_t hash_name(const struct report_row *parent, const char *name)
{
    return hash_bytes(parent->node.hash, name, strlen(name));
}

static struct report_row *find_row(struct report *report, const struct report_row *parent,
                                   const char *name)
{
    uint64_t hash = hash_name(parent, name);
    for (struct table_node *node = NULL; (node = table_find(&report->rows, hash, node));) {
        struct report_row *row = (struct report_row *)node;
        if (row->parent == parent && strcmp(row->name, name) == 0)
            return row;
    }
    return NULL;
}

static struct report_row *add_row(struct report *report, struct report_row *parent,
                                  const char *name)
{
    size_t size = strlen(name) + 1;
    struct report_row *row = malloc(sizeof *row + size);
    if (!row)
        return NULL;
    *row = (struct report_row){.name = memcpy(row + 1, name, size), .parent = parent};
    table_add(&report->rows, &row->node, hash_name(parent, name));
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = row;
    parent->last_child = row;
    ++*(parent->parent ? &report->datasets : &report->files);
    report->name_bytes += size;
    return row;
}

struct report_row *report_child(struct report *report, struct report_row *parent, const char *name)
{
    if (!parent)
        return NULL;
    struct report_row *row = find_row(report, parent, name);
    bool full = parent->parent ? report->datasets >= REPORT_DATASETS_MAX
                               : report->files >= REPORT_FILES_MAX;
    if (!row && (full || report->name_bytes + strlen(name) > REPORT_NAME_BYTES_MAX)) {
        name = REPORT_OTHERS;
        row = find_row(report, parent, name);
    }
    return row ? row : add_row(report, parent, name);
}

void report_add(struct report *report, const char *file, const char *dataset,
                const struct counters *counters)
{
    counters_merge(&report->totals.counters, counters);
    struct report_row *row = report_child(report, &report->totals, file);
    if (row)
        counters_merge(&row->counters, counters);
    if (dataset && (row = report_child(report, row, dataset)))
        counters_merge(&row->counters, counters);
}

void report_note(struct report *report, uint64_t budget, uint64_t peak_memory, unsigned ranks)
{
    if (budget > report->budget)
        report->budget = budget;
    if (peak_memory > report->peak_memory)
        report->peak_memory = peak_memory;
    if (ranks > report->ranks)
        report->ranks = ranks;
}

/* A packed report is this head, then the rows, parents first: depth, counters, name and its NUL. */
struct packed_head {
    uint64_t budget, peak_memory, ranks;
    struct counters totals;
};

enum {
    PACKED_FILE = 1,
    PACKED_DATASET = 2,
    PACKED_ROW_BYTES = 1 + sizeof(struct counters)
};

static char *pack_row(char *out, char depth, const struct report_row *row)
{
    *out++ = depth;
    return stpcpy(mempcpy(out, &row->counters, sizeof row->counters), row->name) + 1;
}

void *report_pack(const struct report *report, size_t *size)
{
    struct packed_head head = {report->budget, report->peak_memory, report->ranks,
                               report->totals.counters};
    size_t needed =
        sizeof head + (report->files + report->datasets) * PACKED_ROW_BYTES + report->name_bytes;
    char *packed = malloc(needed);
    *size = packed ? needed : 0;
    if (!packed)
        return NULL;
    char *out = mempcpy(packed, &head, sizeof head);
    for (const struct report_row *file = report->totals.first_child; file;
         file = file->next_sibling) {
        out = pack_row(out, PACKED_FILE, file);
        for (const struct report_row *row = file->first_child; row; row = row->next_sibling)
            out = pack_row(out, PACKED_DATASET, row);
    }
    return packed;
}

void report_add_packed(struct report *report, const void *packed, size_t size)
{
    struct packed_head head;
    if (size < sizeof head)
        return;
    memcpy(&head, packed, sizeof head);
    report_note(report, head.budget, head.peak_memory, (unsigned)head.ranks);
    counters_merge(&report->totals.counters, &head.totals);

    const char *at = (const char *)packed + sizeof head, *end = (const char *)packed + size;
    struct report_row *file = NULL;
    while (end - at > PACKED_ROW_BYTES) {
        const char *name = at + PACKED_ROW_BYTES, *name_end = memchr(name, 0, (size_t)(end - name));
        if (!name_end)
            return;
        struct report_row *row =
            report_child(report, *at == PACKED_FILE ? &report->totals : file, name);
        if (*at == PACKED_FILE)
            file = row;
        struct counters counters;
        memcpy(&counters, at + 1, sizeof counters);
        if (row)
            counters_merge(&row->counters, &counters);
        at = name_end + 1;
    }
}
