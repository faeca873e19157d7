/* An intrusive hash table. Callers compare keys; a table that cannot grow only gets slower. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table_node {
    struct table_node *next;
    uint64_t hash;
};

/* Zeroed it is empty. It holds no memory while it is empty. */
struct table {
    struct table_node **buckets, *first_bucket;
    size_t mask, count;
};

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

void table_add(struct table *table, struct table_node *node, uint64_t hash);
void table_remove(struct table *table, struct table_node *node);

/* Empties it. Each node must be the first member of a block that `release` frees. */
void table_clear(struct table *table, void (*release)(void *));

/* The node with this hash that follows `after`, or the first one if that is NULL. */
struct table_node *table_find(struct table *table, uint64_t hash, const struct table_node *after);
