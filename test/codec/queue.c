/* Order, memory, threads and fork. */
#include "base/memory.h"
#include "samples.h"
#include "support.h"

#include "arrays.h"
#include "child.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KINDS = 7,
    LARGE = 128 * 1024,
    MIB = 1024 * 1024
};

/* Job n encodes the chunk that starts n % KINDS elements into the data. */
struct stream {
    struct encoder *encoder;
    size_t chunk_bytes;
    uint64_t submitted, collected, wrong;
    unsigned char *data;
    struct chunk expected[KINDS];
};

static struct pipeline pipeline;

static void set_up(void)
{
    pipeline_add(&pipeline, H5Z_FILTER_SHUFFLE, 0, 1, &(unsigned){4});
    pipeline_add(&pipeline, H5Z_FILTER_DEFLATE, 0, 1, &(unsigned){2});
    pipeline_add(&pipeline, H5Z_FILTER_FLETCHER32, 0, 0, NULL);
}

TestSuite(queue, .init = set_up, .fini = encoder_shutdown, .timeout = 120);

static struct stream stream_open(size_t chunk_bytes, unsigned threads, size_t limit)
{
    struct stream stream = {.chunk_bytes = chunk_bytes};
    stream.data = sample_make(SAMPLE_FIELD_F32, chunk_bytes + sizeof(float) * KINDS, 1);
    for (size_t i = 0; i < KINDS; i++)
        stream.expected[i] = chunk_from_encoder(&pipeline, stream.data + 4 * i, chunk_bytes);
    stream.encoder = encoder_open(&pipeline, chunk_bytes, threads, limit);
    cr_assert_not_null(stream.encoder);
    return stream;
}

static bool stream_collect(struct stream *stream)
{
    struct encoded out;
    if (!encoder_collect(stream->encoder, &out))
        return false;
    const struct chunk *expected = &stream->expected[stream->collected % KINDS];
    stream->wrong += out.tag != stream->collected++ || out.size != expected->size ||
                     memcmp(out.data, expected->data, out.size) != 0;
    return true;
}

static void stream_submit(struct stream *stream, unsigned jobs)
{
    while (jobs--) {
        void *image;
        while (!(image = encoder_next_image(stream->encoder)))
            stream_collect(stream);
        const void *chunk = stream->data + 4 * (stream->submitted % KINDS);
        if (stream->submitted % 3)
            chunk = memcpy(image, chunk, stream->chunk_bytes);
        encoder_submit(stream->encoder, chunk, stream->submitted++);
    }
}

static void stream_drop(struct stream *stream)
{
    encoder_close(stream->encoder);
    for (size_t i = 0; i < KINDS; i++)
        free(stream->expected[i].data);
    free(stream->data);
}

/* Returns whether every job came back right and in order. */
static bool stream_finish(struct stream *stream)
{
    while (stream_collect(stream))
        continue;
    stream_drop(stream);
    return stream->wrong == 0 && stream->collected == stream->submitted;
}

static bool run(size_t chunk_bytes, unsigned threads, size_t limit, unsigned jobs)
{
    struct stream stream = stream_open(chunk_bytes, threads, limit);
    stream_submit(&stream, jobs);
    return stream_finish(&stream);
}

/* Counts the workers, and gives the signals that all of them block. */
static unsigned count_workers(unsigned long long *blocked)
{
    glob_t tasks;
    unsigned count = 0;
    glob("/proc/self/task/*/status", 0, NULL, &tasks);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char status[4096] = "";
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (!file)
            continue;
        if (fread(status, 1, sizeof status - 1, file) && strstr(status, "Name:\th5coalesce")) {
            count++;
            if (blocked)
                *blocked &= strtoull(strstr(status, "SigBlk:") + strlen("SigBlk:"), NULL, 16);
        }
        fclose(file);
    }
    globfree(&tasks);
    return count;
}

static bool workers_reach(unsigned count)
{
    for (int tries = 0; tries < 20000 && count_workers(NULL) != count; tries++)
        usleep(1000);
    return count_workers(NULL) == count;
}

Test(queue, results_come_in_order_for_any_size_and_thread_count)
{
    for (unsigned threads = 0; threads <= 8; threads += 1 + threads / 2) {
        cr_assert(run(8, threads, SIZE_MAX, 2000));
        cr_assert(run(4096, threads, SIZE_MAX, 300));
        cr_assert(run(LARGE, threads, SIZE_MAX, 30));
    }
}

Test(queue, encoders_share_the_workers)
{
    struct stream a = stream_open(LARGE, 3, SIZE_MAX), b = stream_open(2000, 2, SIZE_MAX);
    for (int i = 0; i < 20; i++) {
        stream_submit(&a, 2);
        stream_submit(&b, 40);
    }
    cr_assert(stream_finish(&a));
    cr_assert(stream_finish(&b));
}

Test(queue, the_next_image_stays_until_submitted)
{
    struct stream stream = stream_open(4096, 2, SIZE_MAX);
    stream_submit(&stream, 2);
    void *image = encoder_next_image(stream.encoder);
    cr_assert(stream_collect(&stream));
    cr_assert_eq(encoder_next_image(stream.encoder), image);
    cr_assert(stream_finish(&stream));
}

Test(queue, memory_stays_within_the_limit_and_comes_back)
{
    size_t minimum = encoder_min_memory(&pipeline, LARGE);
    for (size_t limit = minimum; limit < (size_t)8 * MIB; limit += 700000) {
        cr_assert(run(LARGE, 4, limit, 20));
        cr_assert_leq(memory_peak(), limit);
        encoder_trim();
        cr_assert_eq(memory_used(), 0);
    }
    cr_assert_gt(memory_peak(), 4 * minimum);
}

Test(queue, compressors_are_charged_at_least_what_they_take)
{
    for (unsigned level = 0; level <= 9; level++) {
        struct pipeline deflate = {0};
        pipeline_add(&deflate, H5Z_FILTER_DEFLATE, 0, 1, &level);
        struct mallinfo2 before = mallinfo2();
        struct encoder *encoder = encoder_open(&deflate, 4096, 1, 0);
        struct mallinfo2 after = mallinfo2();
        cr_assert_leq(after.uordblks + after.hblkhd,
                      before.uordblks + before.hblkhd + memory_used());
        cr_assert_leq(memory_used(), encoder_min_memory(&deflate, 4096));
        encoder_close(encoder);
        encoder_trim();
    }
}

Test(queue, closing_drops_running_jobs)
{
    for (int i = 0; i < 10; i++) {
        struct stream stream = stream_open(LARGE, 4, SIZE_MAX);
        stream_submit(&stream, 15);
        stream_drop(&stream);
    }
    encoder_trim();
    cr_assert_eq(memory_used(), 0);
}

Test(queue, little_work_starts_no_thread)
{
    cr_assert(run(MIB, 8, SIZE_MAX, 1));
    cr_assert(run(256, 8, SIZE_MAX, 20));
    cr_assert(run(LARGE, 1, SIZE_MAX, 10));
    pipeline.count = 1;
    cr_assert(run(LARGE, 8, SIZE_MAX, 10));
    cr_assert_eq(count_workers(NULL), 0);
}

Test(queue, workers_follow_the_thread_count_and_block_signals)
{
    sigset_t before, after;
    pthread_sigmask(SIG_SETMASK, NULL, &before);
    struct stream stream = stream_open(LARGE, 3, SIZE_MAX);
    stream_submit(&stream, 20);
    cr_assert(workers_reach(2));
    unsigned long long blocked = ~0ULL;
    count_workers(&blocked);
    const int signals[] = {SIGINT, SIGTERM, SIGALRM, SIGUSR1, SIGCHLD, SIGRTMAX};
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        cr_assert(blocked >> (signals[i] - 1) & 1);
        cr_assert_eq(sigismember(&before, signals[i]), sigismember(&after, signals[i]));
    }
    cr_assert(stream_finish(&stream));
}

Test(queue, workers_end_when_idle_or_shut_down_and_start_again)
{
    for (int round = 0; round < 3; round++) {
        cr_assert(run(LARGE, 2, SIZE_MAX, 10));
        cr_assert(workers_reach(1));
        if (round > 0)
            encoder_shutdown();
        cr_assert(workers_reach(0));
    }
    cr_assert_eq(memory_used(), 0);
}

static void set_default_stack_size(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

Test(queue, the_caller_finishes_alone_when_no_thread_can_start)
{
    set_default_stack_size((size_t)1 << 60);
    cr_assert(run(LARGE, 4, SIZE_MAX, 20));
    cr_assert_eq(count_workers(NULL), 0);
}

Test(queue, a_forked_child_finishes_the_queue_with_its_own_workers)
{
    struct stream stream = stream_open(LARGE, 3, SIZE_MAX);
    for (int round = 0; round < 5; round++) {
        stream_submit(&stream, 12);
        pid_t child = fork();
        if (child == 0) {
            /* ThreadSanitizer stops if a thread reuses the stack of one of the parent's. */
            set_default_stack_size((size_t)64 * MIB);
            stream_submit(&stream, 12);
            bool right = workers_reach(2) && stream_finish(&stream);
            encoder_shutdown();
            _exit(!right);
        }
        cr_assert_eq(child_wait(child), 0);
    }
    cr_assert(stream_finish(&stream));
}
