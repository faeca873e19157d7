#include "tally.h"

#include <h5coalesce.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(id, name, meaning) {name, offsetof(struct counters, count[COUNT_##id])},
#define DRAIN(id, name, meaning) {"drains." name, offsetof(struct counters, drains[DRAIN_##id])},
#define FORWARD(id, name, meaning)                                                                 \
    {"forwards." name, offsetof(struct counters, forwards[FORWARD_##id])},
static const struct {
    const char *name;
    size_t offset;
} fields[] = {COUNTER_LIST(COUNT) DRAIN_LIST(DRAIN) FORWARD_LIST(FORWARD)};

enum {
    FIELDS = sizeof fields / sizeof *fields
};

struct counters *tally;
static uint64_t last_seen[2][FIELDS];

static uint64_t read_counter(hid_t id, size_t field)
{
    uint64_t value;
    if (h5coalesce_get_counter(id, fields[field].name, &value) < 0) {
        printf("the connector is not active: it has no counter %s\n", fields[field].name);
        exit(EXIT_FAILURE);
    }
    return value;
}

void tally_open(int file, hid_t id)
{
    for (size_t i = 0; i < FIELDS; i++)
        last_seen[file][i] = read_counter(id, i);
}

void tally_close(int file, hid_t id)
{
    for (size_t i = 0; i < FIELDS; i++) {
        uint64_t value = read_counter(id, i);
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
