#include "base/table.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = mix(seed, size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return mix(mix(hash, word), 0);
}

static struct table_node **bucket(struct table *table, uint64_t hash)
{
    return table->buckets ? &table->buckets[hash & table->mask] : &table->first_bucket;
}

static void insert(struct table *table, struct table_node *node)
{
    struct table_node **head = bucket(table, node->hash);
    node->next = *head;
    *head = node;
}

static void grow(struct table *table)
{
    size_t size = (table->mask + 1) * 4;
    struct table grown = {calloc(size, sizeof(void *)), NULL, size - 1, table->count};
    if (!grown.buckets)
        return;
    for (size_t i = 0; i <= table->mask; i++)
        for (struct table_node *node = *bucket(table, i), *next; node; node = next) {
            next = node->next;
            insert(&grown, node);
        }
    free(table->buckets);
    *table = grown;
}

void table_add(struct table *table, struct table_node *node, uint64_t hash)
{
    if (++table->count > 2 * (table->mask + 1))
        grow(table);
    node->hash = hash;
    insert(table, node);
}

void table_remove(struct table *table, struct table_node *node)
{
    struct table_node **at = bucket(table, node->hash);
    while (*at != node)
        at = &(*at)->next;
    *at = node->next;
    if (--table->count == 0) {
        free(table->buckets);
        *table = (struct table){0};
    }
}

struct table_node *table_find(struct table *table, uint64_t hash, const struct table_node *after)
{
    struct table_node *node = after ? after->next : *bucket(table, hash);
    while (node && node->hash != hash)
        node = node->next;
    return node;
}

void table_clear(struct table *table, void (*release)(void *))
{
    for (size_t i = 0; i <= table->mask; i++)
        for (struct table_node *node = *bucket(table, i), *next; node; node = next) {
            next = node->next;
            release(node);
        }
    free(table->buckets);
    *table = (struct table){0};
}
