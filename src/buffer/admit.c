#include "buffer/admit.h"

#include "buffer/budget.h"
#include "buffer/drain.h"
#include "buffer/policy.h"
#include "request/deliver.h"

static int learning_debt;

static bool is_worth_learning(struct request *write)
{
    const struct dataset *dataset = write->handle->dataset;
    if (dataset->history.written)
        return policy_learns_later(dataset, &learning_debt);
    if (write->file_space == H5S_ALL)
        return policy_learns_at_first_write(dataset, NULL);
    if (!space_is_identifier(write->file_space) ||
        !selection_decode(&write->file, write->file_space, true))
        write->file.elements = write->file.rank = 0;
    return policy_learns_at_first_write(dataset, &write->file);
}

static bool is_allowed(struct request *write)
{
    if (!request_examine(write))
        return false;
    const struct dataset *dataset = write->handle->dataset;
    if (dataset->file->restrictions & NO_ALLOCATING && dataset->layout->filtered)
        return request_refuse(write, FORWARD_INDEPENDENT);
    return lower_of(write->handle)->native || selection_is_run(&write->file) ||
           request_refuse(write, FORWARD_FILE);
}

static bool would_pay(const struct request *write)
{
    const struct layout *layout = write->handle->dataset->layout;
    return !policy_native_does_well(layout, &write->file) &&
           !(policy_points_are_close(layout, &write->file) &&
             (layout->chunked || selection_points_ascend(&write->file)));
}

bool admit_wants(struct request *write)
{
    struct dataset *dataset = dataset_of(write->handle);
    if (!dataset || !dataset_may_buffer(dataset))
        return request_refuse(write, dataset ? file_obstacle(dataset->file) : FORWARD_FILE);
    /* Nothing may overtake a drain. Buffering more of its file might keep it going for ever. */
    if (file_is_busy(dataset->file))
        return dataset->state == DRAINING ? is_allowed(write) : request_refuse(write, FORWARD_FILE);
    if (dataset->usage.writes_to_forward) {
        dataset->usage.writes_to_forward--;
        return request_refuse(write, FORWARD_OBSERVED);
    }
    if (!dataset->layout && !dataset->usage.reopened && !is_worth_learning(write))
        return request_refuse(write, FORWARD_FIRST);
    return is_allowed(write) && (would_pay(write) || request_refuse(write, FORWARD_LARGE));
}

static unsigned char *into_log(const struct piece *piece, void *context)
{
    struct dataset *dataset = context;
    if (!budget_reserve_piece(dataset, piece))
        return NULL;
    if (dataset->state == CLEAN)
        drain_enlist(dataset);
    return log_add(&dataset->log, piece);
}

static bool take(const struct request *write)
{
    struct dataset *dataset = write->handle->dataset;
    size_t staging = request_staging_bytes(write);
    return (!staging || dataset->state == DRAINING || budget_make_room(dataset->file, staging)) &&
           request_deliver(write, into_log, dataset);
}

/* Narrows a write to a box inside its own. Its buffer must be an array of its shape. */
static void narrow(struct request *part, const struct request *whole, const struct box *box)
{
    part->file.elements = part->memory.elements = volume(whole->file.rank, box->count);
    for (unsigned d = 0; d < whole->file.rank; d++) {
        uint64_t step = whole->memory.form == STRIDED ? whole->memory.step[d] : 1;
        part->memory.start[d] =
            whole->memory.start[d] + (box->start[d] - whole->file.start[d]) * step;
        part->memory.count[d] = part->file.count[d] = box->count[d];
        part->file.start[d] = box->start[d];
    }
}

static bool shape_memory_like_file(struct request *write)
{
    struct selection *memory = &write->memory;
    const struct selection *file = &write->file;
    if (selection_is_run(memory)) {
        write->buffer =
            (char *)write->buffer + linear_index(memory->rank, memory->dims, memory->start) *
                                        write->conversion->memory_size;
        selection_all(memory, file->rank, file->count);
    }
    return memory->form != SCATTERED && memory->rank == file->rank &&
           same_coordinates(file->rank, memory->count, file->count);
}

static bool take_in_batches(struct request *write)
{
    struct dataset *dataset = write->handle->dataset;
    const struct layout *layout = dataset->layout;
    const struct selection *file = &write->file;
    struct box chunks, batches, box;
    uint64_t batch[MAX_RANK];
    grid_range(file->rank, file->start, file->end, layout->chunk, &chunks);
    slab_of(file->rank, chunks.count, policy_batch_bytes(dataset) / layout->tile_bytes, batch);
    uint64_t count = grid_range(file->rank, no_offset, chunks.count, batch, &batches);

    struct request part = *write;
    for (uint64_t i = 0; i < count; i++) {
        grid_corner(file->rank, &batches, batch, i, box.start);
        for (unsigned d = 0; d < file->rank; d++) {
            uint64_t size = layout->chunk[d], from = (chunks.start[d] + box.start[d]) * size;
            box.start[d] = max_u64(from, file->start[d]);
            box.count[d] = min_u64(from + batch[d] * size, file->end[d]) - box.start[d];
        }
        narrow(&part, write, &box);
        if (!take(&part))
            return false;
        drain_finished_rows(dataset, DRAIN_COMPLETE);
    }
    return true;
}

bool admit_take(struct request *write)
{
    struct dataset *dataset = write->handle->dataset;
    struct timing outer = phase_enter(dataset, PHASE_BUFFER);
    bool taken = policy_takes_in_batches(dataset, &write->file) && shape_memory_like_file(write)
                     ? take_in_batches(write)
                     : take(write);
    if (taken) {
        dataset->writes_logged++;
        learning_debt -= learning_debt > 0;
        if (policy_batch_is_ready(dataset))
            drain_finished_rows(dataset, DRAIN_COMPLETE);
    }
    phase_leave(outer);
    return taken || request_refuse(write, FORWARD_MEMORY);
}

bool admit_extent(struct handle *handle, const uint64_t *dims)
{
    struct dataset *dataset = dataset_of(handle);
    if (!dataset)
        return false;
    bool familiar = dataset->layout || dataset->usage.reopened ||
                    (dataset->history.resized && !dataset->history.written);
    dataset->history.resized = true;
    if (!familiar || dataset->state == INHERITED || !dataset_may_buffer(dataset) ||
        dataset->file->restrictions & NO_ALLOCATING || !lower_of(handle)->native ||
        (dataset->state != DRAINING &&
         (dataset->usage.writes_to_forward || file_is_busy(dataset->file))))
        return false;

    const struct layout *layout = dataset_layout(dataset);
    if (!layout || !layout->bufferable || !layout->chunked || layout->growth_keeps_order ||
        !layout_extent_fits(layout, dims) || dataset_shrinks(dataset, dims) ||
        !none_larger(layout->rank, dims, layout->max_dims))
        return false;
    if (same_coordinates(layout->rank, dims, dataset->dims))
        return true;

    copy_coordinates(layout->rank, dataset->dims, dims);
    if (!dataset_grown(dataset))
        list_append(&dataset->file->grown, &dataset->in_grown);
    if (!dataset_pending(dataset))
        drain_enlist(dataset);
    return true;
}
