#include "report/counters.h"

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

void counters_merge(struct counters *into, const struct counters *from)
{
    for (unsigned field = 0; field < COUNTER_SUMS; field++)
        into->fields[field] += from->fields[field];
    for (unsigned field = COUNTER_SUMS; field < COUNTER_FIELDS; field++)
        if (from->fields[field] > into->fields[field])
            into->fields[field] = from->fields[field];
}

uint64_t counters_batches(const struct counters *counters)
{
    uint64_t batches = 0;
    for (unsigned reason = COUNTERS + PHASES; reason < COUNTER_SUMS; reason++)
        batches += counters->fields[reason];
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
            *value = counters->fields[field];
            return true;
        }
    }
    return false;
}
