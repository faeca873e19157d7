/* Intrusive circular lists. A head or a link that points to itself is empty, or in no list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next, *previous;
};

#define LIST_EMPTY(head)                                                                           \
    {                                                                                              \
        &(head), &(head)                                                                           \
    }
#define OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* The body may remove `at`, and no other link. */
#define LIST_EACH(at, head)                                                                        \
    for (struct link *at = (head)->next, *at##_next = at->next; (at) != (head);                    \
         (at) = at##_next, at##_next = (at)->next)

/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(struct link *link)
{
    link->next = link->previous = link;
}

static inline bool list_empty(const struct link *head)
{
    return head->next == head;
}

static inline void list_append(struct link *head, struct link *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(struct link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

static inline size_t list_length(const struct link *head)
{
    size_t length = 0;
    LIST_EACH (link, head)
        length++;
    return length;
}

/* Makes the first link the last, and returns it. There must be one. */
static inline struct link *list_rotate(struct link *head)
{
    struct link *first = head->next;
    list_remove(first);
    list_append(head, first);
    return first;
}
