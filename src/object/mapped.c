#include "object/mapped.h"

#include <stdlib.h>

static struct table mapped;
static bool incomplete; /* memory ran out, so any dataset may be one */

static uint64_t hash_of(const struct file *file, const H5O_token_t *token)
{
    uint64_t inode = inodes_key(file->inodes);
    return hash_bytes(inode ? inode : file->number, token, sizeof *token);
}

void mapped_note(const struct file *file, const H5O_token_t *token)
{
    struct table_node *node = malloc(sizeof *node);
    if (node)
        table_add(&mapped, node, hash_of(file, token));
    incomplete |= !node;
}

bool mapped_recall(const struct file *file, const H5O_token_t *token, bool created)
{
    struct table_node *node = mapped.count ? table_find(&mapped, hash_of(file, token), NULL) : NULL;
    if (!created)
        return node || incomplete;
    if (node)
        table_remove(&mapped, node);
    free(node);
    return false;
}
