/* Turns the reasons for drains and forwarding into what a user can do about them. */
#include "base/text.h"
#include "report/report.h"

#include <stddef.h>

#define FIELD(member) (offsetof(struct counters, member) / sizeof(uint64_t))
#define DRAIN(id) (FIELD(drains) + DRAIN_##id)
#define FORWARD(id) (FIELD(forwards) + FORWARD_##id)

enum {
    FIRST_REASON = FIELD(drains),
    END_OF_REASONS = FIELD(peak_memory),
    SPLIT_CHUNK_ROW = FIELD(chunk_row_bytes),
    NOTHING = 0,
    MERGED_WELL = 4, /* writes in for each batch */
    FINDINGS_SHOWN = 4,
    NAME_COLUMNS = 32
};

/* A reason without an entry is explained by its meaning. */
static const char *const advice[COUNTER_FIELDS] = {
    [DRAIN(FLUSH)] = "flushed after every write, or nearly: flush less often",
    [DRAIN(CLOSE)] = "the file was closed after only a few writes: keep it open between writes",
    [DRAIN(DATASET_CLOSE)] = "closed after only a few writes: keep the dataset open",
    [DRAIN(EXIT)] = "written only a few times, so there is little to merge",
    [DRAIN(AGE)] = "the writes came far apart: try a longer max_age, or max_age=never",
    [DRAIN(COMPLETE)] = "the writes fill whole chunks already, so there is little to merge",
    [DRAIN(READ)] = "read back between writes: read after the last write instead",
    [DRAIN(QUERY)] =
        "storage was queried, or objects copied or deleted, between writes: do that later",
    [DRAIN(SHRINK)] = "shrunk between writes: shrink once, at the end",
    [DRAIN(ORDER)] = "mixed with writes that cannot be buffered: make those first or last",
    [DRAIN(REQUEST)] = "drained after every write, or nearly: call h5coalesce_drain less often",
    [FORWARD(LARGE)] = "the writes are large already, so there is nothing to merge",
    [FORWARD(FIRST)] =
        "written only once or twice, or whole each time, so there is nothing to merge",
    [FORWARD(OBSERVED)] = "read or flushed after every write, or nearly: do that less often",
    [FORWARD(TYPE)] =
        "the type cannot be buffered: use fixed-length strings and arrays, without references",
    [FORWARD(LAYOUT)] = "compact, virtual, external, scalar or in tiny chunks: use larger chunks, "
                        "or contiguous layout",
    [FORWARD(INDEPENDENT)] =
        "independent writes to a shared file: write collectively, or try mpi=relaxed",
    [FORWARD(COMPRESSED)] =
        "compressed data in a shared file: try mpi=relaxed, and flush before any chunk query",
    [FORWARD(PROGRESS)] = "a rank could not read while others compute: turn on MPI's asynchronous "
                          "progress (MPIR_CVAR_ASYNC_PROGRESS=1), or try mpi=relaxed",
    [SPLIT_CHUNK_ROW] = "the budget holds less than one row of chunks",
    [DRAIN(BUDGET)] = "the budget filled up",
    [FORWARD(MEMORY)] = "the writes did not fit in memory",
};

struct finding {
    uint64_t batches, datasets;
    const struct report_row *worst;
};

/* A file's datasets are often written side by side, and then need their rows of chunks at once. */
static uint64_t chunk_rows(const struct report_row *file)
{
    uint64_t bytes = 0;
    for (const struct report_row *row = file->first_child; row; row = row->next_sibling)
        bytes += row->counters.chunk_row_bytes;
    return bytes;
}

static unsigned main_obstacle(const struct counters *counters, bool rows_fit)
{
    if (counters->chunk_row_bytes > 0 && !rows_fit)
        return SPLIT_CHUNK_ROW;
    if (counters->count[COUNT_WRITES_IN] / MERGED_WELL >= counters_batches(counters))
        return NOTHING;
    /* A tie goes to the later reason: forwarding explains more than the drain at the end. */
    unsigned reason = NOTHING;
    uint64_t most = 1;
    for (unsigned field = FIRST_REASON; field < END_OF_REASONS; field++) {
        if (counters->fields[field] >= most) {
            most = counters->fields[field];
            reason = field;
        }
    }
    return reason;
}

/* A power of two with room for the row of chunks and its bookkeeping. */
static uint64_t better_budget(const struct report *report, const struct report_row *file)
{
    uint64_t row = chunk_rows(file), budget = 1 << 20;
    while ((budget / 2 < report->budget || budget / 2 < row) && budget < 1ULL << 60)
        budget *= 2;
    return budget;
}

static void write_finding(const struct report *report, unsigned reason,
                          const struct finding *finding, FILE *out)
{
    fprintf(out, "  %s in %s", text_printable(finding->worst->name, NAME_COLUMNS).text,
            text_printable(finding->worst->parent->name, NAME_COLUMNS).text);
    if (finding->datasets > 1)
        fprintf(out, " and %s more", text_count(finding->datasets - 1).text);
    fprintf(out, ":\n    %s", advice[reason] ? advice[reason] : counter_fields[reason].meaning);
    if (reason == SPLIT_CHUNK_ROW || reason == DRAIN(BUDGET) || reason == FORWARD(MEMORY))
        fprintf(out, ": try budget=%s",
                text_exact(better_budget(report, finding->worst->parent), size_units).text);
    fputc('\n', out);
}

static void add_finding(struct finding *finding, const struct report_row *dataset)
{
    uint64_t batches = counters_batches(&dataset->counters);
    finding->batches += batches;
    finding->datasets++;
    if (!finding->worst || batches > counters_batches(&finding->worst->counters))
        finding->worst = dataset;
}

void report_write_advice(const struct report *report, FILE *out)
{
    struct finding findings[COUNTER_FIELDS] = {{0}};
    for (const struct report_row *file = report->totals.first_child; file;
         file = file->next_sibling) {
        bool rows_fit = chunk_rows(file) <= report->budget / 2;
        for (const struct report_row *row = file->first_child; row; row = row->next_sibling)
            add_finding(&findings[main_obstacle(&row->counters, rows_fit)], row);
    }

    for (int shown = 0; shown < FINDINGS_SHOWN; shown++) {
        unsigned next = NOTHING;
        for (unsigned reason = FIRST_REASON; reason < COUNTER_FIELDS; reason++)
            if (findings[reason].worst &&
                (next == NOTHING || findings[reason].batches > findings[next].batches))
                next = reason;
        if (next == NOTHING)
            break;
        if (shown == 0)
            fputs("What held merging back:\n", out);
        write_finding(report, next, &findings[next], out);
        findings[next].worst = NULL;
    }

    const uint64_t *count = report->totals.counters.count;
    bool unmerged = counters_batches(&report->totals.counters) >=
                    count[COUNT_WRITES_IN] - count[COUNT_WRITES_IN] / 10;
    if (unmerged && count[COUNT_CHUNKS_COMPRESSED] == 0)
        fputs("Few writes were merged: the connector cannot help this run as it stands.\n", out);
}
