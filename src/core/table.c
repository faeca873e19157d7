#include "core/table.h"

#include "core/memory.h"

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

static struct slot **bucket(struct table *table, uint64_t hash)
{
    return table->buckets ? &table->buckets[hash & table->mask] : &table->first_bucket;
}

static void insert(struct table *table, struct slot *slot)
{
    struct slot **head = bucket(table, slot->hash);
    slot->next = *head;
    *head = slot;
}

static void grow(struct table *table)
{
    size_t size = (table->mask + 1) * 4;
    struct table grown = {memory_zalloc(size * sizeof(void *)), NULL, size - 1, table->count};
    if (!grown.buckets)
        return;
    for (size_t i = 0; i <= table->mask; i++)
        for (struct slot *slot = *bucket(table, i), *next; slot; slot = next) {
            next = slot->next;
            insert(&grown, slot);
        }
    memory_free(table->buckets);
    *table = grown;
}

void table_add(struct table *table, struct slot *slot, uint64_t hash)
{
    if (++table->count > 2 * (table->mask + 1))
        grow(table);
    slot->hash = hash;
    insert(table, slot);
}

void table_remove(struct table *table, struct slot *slot)
{
    struct slot **at = bucket(table, slot->hash);
    while (*at != slot)
        at = &(*at)->next;
    *at = slot->next;
    if (--table->count == 0) {
        memory_free(table->buckets);
        *table = (struct table){0};
    }
}

struct slot *table_find(struct table *table, uint64_t hash, const struct slot *after)
{
    struct slot *slot = after ? after->next : *bucket(table, hash);
    while (slot && slot->hash != hash)
        slot = slot->next;
    return slot;
}
