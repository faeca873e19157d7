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
    struct table_node *node = malloc(sizeof *node);
    if (node)
        table_add(&mapped, node, hash_of(dataset));
    incomplete |= !node;
    dataset->mapped = true;
}

void mapped_recall(struct dataset *dataset)
{
    struct table_node *node = mapped.count ? table_find(&mapped, hash_of(dataset), NULL) : NULL;
    dataset->mapped = (node || incomplete) && !dataset->created;
    if (node && dataset->created) {
        table_remove(&mapped, node);
        free(node);
    }
}
