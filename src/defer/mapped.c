#include "defer/mapped.h"

#include <stdlib.h>

static struct table mapped;
static bool incomplete; /* memory ran out, so any dataset may be one */

static uint64_t hash_of(const struct dataset *dataset)
{
    uint64_t place = place_key(dataset->file->place);
    return hash_bytes(place ? place : dataset->file->number, &dataset->token,
                      sizeof dataset->token);
}

void mapped_note(struct dataset *dataset)
{
    struct slot *slot = malloc(sizeof *slot);
    if (slot)
        table_add(&mapped, slot, hash_of(dataset));
    incomplete |= !slot;
    dataset->mapped = true;
}

void mapped_recall(struct dataset *dataset)
{
    struct slot *slot = mapped.count ? table_find(&mapped, hash_of(dataset), NULL) : NULL;
    dataset->mapped = (slot || incomplete) && !dataset->created;
    if (slot && dataset->created) {
        table_remove(&mapped, slot);
        free(slot);
    }
}
