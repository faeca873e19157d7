/* The steps of a sequence. Each draws its details at random from the state it finds, and does
 * nothing where it makes no sense, so any subset of a sequence is a sequence too. */
#pragma once

#include "transfer.h"

/* Steps on an open dataset. X(name, weight) */
#define WRITING_STEPS(X)                                                                           \
    X(append, 16)                                                                                  \
    X(sweep, 14)                                                                                   \
    X(scatter, 14)                                                                                 \
    X(write_tiles, 4)                                                                              \
    X(write_large, 3)                                                                              \
    X(write_batches, 4)                                                                            \
    X(write_in_iteration, 2)
#define DATASET_STEPS(X)                                                                           \
    X(read_part, 12)                                                                               \
    X(read_all, 6)                                                                                 \
    X(read_batch, 2)                                                                               \
    X(grow, 3)                                                                                     \
    X(shrink, 4)                                                                                   \
    X(close_dataset, 8)                                                                            \
    X(describe, 5)                                                                                 \
    X(query_storage, 4)                                                                            \
    X(query_chunks, 4)                                                                             \
    X(read_chunk, 3)                                                                               \
    X(write_chunk, 3)                                                                              \
    X(flush_dataset, 2)                                                                            \
    X(use_attribute, 5)                                                                            \
    X(keep_bystander, 1)                                                                           \
    X(use_file_of_dataset, 2)                                                                      \
    X(write_wrongly, 4)                                                                            \
    X(resize_wrongly, 1)
/* Steps on a name, or on its file. */
#define NAME_STEPS(X)                                                                              \
    X(create, 3)                                                                                   \
    X(create_virtual, 2)                                                                           \
    X(delete_link, 2)                                                                              \
    X(move_link, 2)                                                                                \
    X(add_link, 1)                                                                                 \
    X(copy_object, 2)                                                                              \
    X(query_link, 1)                                                                               \
    X(flush_file, 2)                                                                               \
    X(close_file, 3)                                                                               \
    X(open_file_again, 2)                                                                          \
    X(query_file, 2)                                                                               \
    X(count_objects, 2)                                                                            \
    X(toggle_mount, 1)                                                                             \
    X(change_file, 2)

#define X(name, weight) void name(struct handle *handle, int count);
WRITING_STEPS(X)
#undef X
#define X(name, weight) void name(struct handle *handle);
DATASET_STEPS(X)
#undef X
#define X(name, weight) void name(int target);
NAME_STEPS(X)
#undef X

/* Elements in a small write: a burst of them covers a good part of the dataset. */
hsize_t small_amount(const struct dataset *dataset);
/* A name without a link, or -1. A negative `file` stands for either. */
int free_name(int file);
/* A slot in the model, or NULL if they are used up. */
struct dataset *new_dataset(void);
