#include "tally.h"

#include "arrays.h"
#include "connector.h"

#include <inttypes.h>
#include <stdio.h>

#define COUNT(id, name, meaning) {name, offsetof(struct counters, count[COUNT_##id])},
#define DRAIN(id, name, meaning) {"drains." name, offsetof(struct counters, drains[DRAIN_##id])},
#define FORWARD(id, name, meaning)                                                                 \
    {"forwards." name, offsetof(struct counters, forwards[FORWARD_##id])},
static const struct {
    const char *name;
    size_t offset;
} fields[] = {COUNTER_LIST(COUNT) DRAIN_LIST(DRAIN) FORWARD_LIST(FORWARD)};

enum {
    FIELDS = COUNT_OF(fields)
};

struct counters *tally;
static uint64_t last_seen[2][FIELDS];

void tally_open(int file, hid_t id)
{
    for (size_t i = 0; i < FIELDS; i++)
        last_seen[file][i] = counter(id, fields[i].name);
}

void tally_close(int file, hid_t id)
{
    for (size_t i = 0; i < FIELDS; i++) {
        uint64_t value = counter(id, fields[i].name);
        *(uint64_t *)((char *)tally + fields[i].offset) += value - last_seen[file][i];
        last_seen[file][i] = value;
    }
}

uint64_t tally_buffered(const struct counters *sums)
{
    uint64_t buffered = sums->count[COUNT_WRITES_IN];
    for (int reason = 0; reason < FORWARD_REASONS; reason++)
        buffered -= sums->forwards[reason];
    return buffered;
}

void tally_print(const struct counters *sums)
{
    for (size_t i = 0; i < FIELDS; i++) {
        uint64_t value = *(const uint64_t *)((const char *)sums + fields[i].offset);
        if (value)
            printf(" %s=%" PRIu64, fields[i].name, value);
    }
    printf("\n");
}
