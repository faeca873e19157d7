/* Invariants:
 * 1. A job is in one place: the free list, `filling`, or the queue.
 * 2. Jobs are claimed in order: the queue's last `unclaimed` jobs start at `first_unclaimed`.
 * 3. A thread encodes with a lane (a set of compressors) that nobody else holds. The caller has its
 *    own, so it can always finish the queue alone.
 * 4. Workers see an encoder only once it is shared, and then only under the lock. Until then the
 *    lock is never contended.
 */
#include "codec/encoder.h"

#include "base/memory.h"
#include "codec/filters.h"
#include "codec/workers.h"
#include "log/box.h"

#include <assert.h>
#include <stdalign.h>

enum {
    /* Waking a thread pays for about this much input, counting a fixed cost for each chunk. */
    BATCH_BYTES = 32 * 1024,
    CHUNK_OVERHEAD_BYTES = 512,
    /* Enough that workers stay busy while the caller encodes one job and writes others. */
    BATCHES_PER_THREAD = 3,
    WORKER_STACK_BYTES = 32 * 1024, /* the part that gets touched */
    BUFFER_ALIGNMENT = 16,
};

struct job {
    struct job *next;
    struct bytes bytes; /* the image, and then the result */
    uint64_t tag;
    bool done;
    alignas(BUFFER_ALIGNMENT) unsigned char buffers[];
};

struct encoder {
    struct pipeline pipeline;
    effort_set efforts;
    size_t chunk_bytes, buffer_bytes;
    size_t batch; /* jobs that are worth a thread */
    size_t jobs_left;
    struct job *free, *filling;
    struct compressors *own_lane;
    unsigned worker_lanes, max_worker_lanes;

    struct encoder *next_shared;
    struct job *oldest, *newest, *first_unclaimed;
    size_t queued, unclaimed;
    struct compressors *idle_lanes;
    unsigned busy_lanes;
};

static struct encoder *shared_encoders;

/* The most that the allocator can take for a block: large ones are rounded to pages. */
static size_t allocated_size(size_t size)
{
    return size + (size < (size_t)64 * 1024 ? 48 : 4096 + 48);
}

static size_t buffer_size(const struct pipeline *pipeline, size_t chunk_bytes)
{
    return (filters_bound(pipeline, chunk_bytes) / BUFFER_ALIGNMENT + 1) * BUFFER_ALIGNMENT;
}

static size_t job_size(size_t buffer_bytes)
{
    return sizeof(struct job) + 2 * buffer_bytes;
}

size_t encoder_min_memory(const struct pipeline *pipeline, size_t chunk_bytes)
{
    return allocated_size(sizeof(struct encoder)) +
           allocated_size(job_size(buffer_size(pipeline, chunk_bytes))) +
           compressors_memory(filters_efforts(pipeline, chunk_bytes));
}

/* Shares out the memory beyond the minimum. A worker needs a lane and a batch of jobs. */
static void plan(struct encoder *encoder, unsigned threads, size_t memory_limit)
{
    size_t minimum = encoder_min_memory(&encoder->pipeline, encoder->chunk_bytes);
    size_t spare = memory_limit > minimum ? memory_limit - minimum : 0;
    size_t job = allocated_size(job_size(encoder->buffer_bytes));
    size_t lane = compressors_memory(encoder->efforts) + WORKER_STACK_BYTES;

    encoder->batch = 1 + BATCH_BYTES / (encoder->chunk_bytes + CHUNK_OVERHEAD_BYTES);
    size_t workers = threads > 1 && encoder->efforts ? threads - 1 : 0;
    workers = min_u64(min_u64(workers, WORKERS_MAX), spare / (lane + encoder->batch * job));
    encoder->max_worker_lanes = (unsigned)workers;
    encoder->jobs_left = 1;
    if (workers)
        encoder->jobs_left += min_u64((spare - workers * lane) / job,
                                      (workers + 1) * BATCHES_PER_THREAD * encoder->batch - 1);
}

struct encoder *encoder_open(const struct pipeline *pipeline, size_t chunk_bytes, unsigned threads,
                             size_t memory_limit)
{
    struct encoder *encoder = memory_alloc(sizeof *encoder);
    if (!encoder)
        return NULL;
    *encoder = (struct encoder){.pipeline = *pipeline,
                                .efforts = filters_efforts(pipeline, chunk_bytes),
                                .chunk_bytes = chunk_bytes,
                                .buffer_bytes = buffer_size(pipeline, chunk_bytes)};
    plan(encoder, threads, memory_limit);
    encoder->own_lane = compressors_take(encoder->efforts);
    if (encoder->own_lane && encoder_next_image(encoder))
        return encoder;
    encoder_close(encoder);
    return NULL;
}

void *encoder_next_image(struct encoder *encoder)
{
    if (!encoder->filling && encoder->free) {
        encoder->filling = encoder->free;
        encoder->free = encoder->free->next;
    } else if (!encoder->filling && encoder->jobs_left) {
        encoder->filling = memory_alloc(job_size(encoder->buffer_bytes));
        encoder->jobs_left = encoder->filling ? encoder->jobs_left - 1 : 0;
    }
    return encoder->filling ? encoder->filling->buffers : NULL;
}

/* Called with the lock held, and releases it meanwhile. */
static void encode_next(struct encoder *encoder, const struct compressors *lane)
{
    struct job *job = encoder->first_unclaimed;
    encoder->first_unclaimed = job->next;
    encoder->unclaimed--;
    workers_unlock();
    unsigned char *const buffers[2] = {job->buffers, job->buffers + encoder->buffer_bytes};
    job->bytes = filters_run(&encoder->pipeline, lane, job->bytes, buffers);
    workers_lock();
    job->done = true;
}

static bool encode_on_worker(void)
{
    struct encoder *encoder = shared_encoders;
    while (encoder && !(encoder->first_unclaimed && encoder->idle_lanes))
        encoder = encoder->next_shared;
    if (!encoder)
        return false;

    struct compressors *lane = encoder->idle_lanes;
    encoder->idle_lanes = lane->next;
    encoder->busy_lanes++;
    encode_next(encoder, lane);
    encoder->busy_lanes--;
    lane->next = encoder->idle_lanes;
    encoder->idle_lanes = lane;
    return true;
}

static void add_worker_lane(struct encoder *encoder)
{
    struct compressors *lane = compressors_take(encoder->efforts);
    if (!lane) {
        encoder->max_worker_lanes = encoder->worker_lanes;
        return;
    }
    memory_charge(WORKER_STACK_BYTES);
    workers_lock();
    lane->next = encoder->idle_lanes;
    encoder->idle_lanes = lane;
    if (encoder->worker_lanes++ == 0) {
        encoder->next_shared = shared_encoders;
        shared_encoders = encoder;
    }
    workers_unlock();
}

void encoder_submit(struct encoder *encoder, const void *image, uint64_t tag)
{
    struct job *job = encoder->filling;
    assert(job);
    encoder->filling = NULL;
    *job = (struct job){.bytes = {image, encoder->chunk_bytes}, .tag = tag};

    /* One job is left for the caller, so a lone chunk never involves a thread. */
    size_t wanted = encoder->queued++ / encoder->batch;
    if (encoder->worker_lanes < min_u64(wanted, encoder->max_worker_lanes))
        add_worker_lane(encoder);

    workers_lock();
    *(encoder->oldest ? &encoder->newest->next : &encoder->oldest) = job;
    encoder->newest = job;
    if (encoder->unclaimed++ == 0)
        encoder->first_unclaimed = job;
    wanted = min_u64(min_u64(wanted, encoder->worker_lanes),
                     encoder->busy_lanes + encoder->unclaimed / encoder->batch);
    if (wanted > encoder->busy_lanes)
        workers_wake((unsigned)wanted, encode_on_worker);
    workers_unlock();
}

static struct job *release_oldest(struct encoder *encoder)
{
    struct job *job = encoder->oldest;
    encoder->oldest = job->next;
    encoder->queued--;
    job->next = encoder->free;
    encoder->free = job;
    return job;
}

bool encoder_collect(struct encoder *encoder, struct encoded *out)
{
    if (!encoder->oldest)
        return false;
    workers_lock();
    while (!encoder->oldest->done) {
        if (encoder->first_unclaimed)
            encode_next(encoder, encoder->own_lane);
        else
            workers_await_job();
    }
    struct job *job = release_oldest(encoder);
    workers_unlock();
    *out = (struct encoded){.tag = job->tag, .data = job->bytes.data, .size = job->bytes.size};
    return true;
}

static void withdraw_from_workers(struct encoder *encoder)
{
    workers_lock();
    struct encoder **link = &shared_encoders;
    while (*link != encoder)
        link = &(*link)->next_shared;
    *link = encoder->next_shared;
    while (encoder->busy_lanes)
        workers_await_job();
    workers_unlock();

    while (encoder->idle_lanes) {
        struct compressors *lane = encoder->idle_lanes;
        encoder->idle_lanes = lane->next;
        compressors_give_back(lane);
        memory_refund(WORKER_STACK_BYTES);
    }
}

void encoder_close(struct encoder *encoder)
{
    if (!encoder)
        return;
    if (encoder->worker_lanes)
        withdraw_from_workers(encoder);
    if (encoder->own_lane)
        compressors_give_back(encoder->own_lane);
    while (encoder->oldest)
        release_oldest(encoder);
    while (encoder->free) {
        struct job *job = encoder->free;
        encoder->free = job->next;
        memory_free(job);
    }
    memory_free(encoder->filling);
    memory_free(encoder);
}

void encoder_trim(void)
{
    compressors_trim();
}

void encoder_shutdown(void)
{
    workers_stop();
    compressors_trim();
}
