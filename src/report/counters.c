#include "report/counters.h"

#include <stddef.h>
#include <string.h>

#define PLAIN(id, name, meaning) {"", name, meaning},
#define PHASE(id, name, meaning) {"seconds", name, meaning},
#define DRAIN(id, name, meaning) {"drains", name, meaning},
#define FORWARD(id, name, meaning) {"forwards", name, meaning},

/* clang-format off */
const struct counter_field counter_fields[] = {
    COUNTER_LIST(PLAIN)
    PHASE_LIST(PHASE)
    DRAIN_LIST(DRAIN)
    FORWARD_LIST(FORWARD)
    {"", "peak_memory", "the most memory held at once"},
    {"", "chunk_row_bytes", "the chunks that one write touched, where the budget split them"},
};
/* clang-format on */

enum {
    SUMS = offsetof(struct counters, peak_memory) / sizeof(uint64_t)
};
_Static_assert(SUMS + 2 == COUNTER_FIELDS &&
                   SUMS == COUNTERS + PHASES + DRAIN_REASONS + FORWARD_REASONS,
               "counter_fields must list every member of struct counters");

uint64_t counters_get(const struct counters *counters, unsigned field)
{
    uint64_t value;
    memcpy(&value, (const char *)counters + field * sizeof value, sizeof value);
    return value;
}

void counters_set(struct counters *counters, unsigned field, uint64_t value)
{
    memcpy((char *)counters + field * sizeof value, &value, sizeof value);
}

void counters_merge(struct counters *into, const struct counters *from)
{
    for (unsigned field = 0; field < SUMS; field++)
        counters_set(into, field, counters_get(into, field) + counters_get(from, field));
    for (unsigned field = SUMS; field < COUNTER_FIELDS; field++)
        if (counters_get(from, field) > counters_get(into, field))
            counters_set(into, field, counters_get(from, field));
}

uint64_t counters_batches(const struct counters *counters)
{
    uint64_t batches = 0;
    for (int reason = 0; reason < DRAIN_REASONS; reason++)
        batches += counters->drains[reason];
    for (int reason = 0; reason < FORWARD_REASONS; reason++)
        batches += counters->forwards[reason];
    return batches;
}

static bool is_named(const struct counter_field *field, const char *name)
{
    const char *group = strcmp(field->group, "seconds") == 0 ? "nanoseconds" : field->group;
    size_t length = strlen(group);
    if (length > 0 && (strncmp(name, group, length) != 0 || name[length++] != '.'))
        return false;
    return strcmp(name + length, field->name) == 0;
}

bool counters_lookup(const struct counters *counters, const char *name, uint64_t *value)
{
    for (unsigned field = 0; field < COUNTER_FIELDS; field++) {
        if (is_named(&counter_fields[field], name)) {
            *value = counters_get(counters, field);
            return true;
        }
    }
    return false;
}
