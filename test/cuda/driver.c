/* src/gpu on its own. */
#include "gpu/driver.h"
#include "base/memory.h"
#include "gpu.h"
#include "gpu/copy.h"
#include "gpu/pointer.h"
#include "gpu/staging.h"

#include "child.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_in_child(bool (*check)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!check());
    }
    cr_assert_eq(child_wait(child), 0);
}

static bool is_absent(void)
{
    return !driver_present();
}

static bool is_noticed_once_loaded(void)
{
    bool absent = is_absent() && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    gpu_load();
    return absent && driver_present();
}

Test(driver, is_never_loaded_by_us_and_noticed_late)
{
    check_in_child(is_noticed_once_loaded);
    cr_assert(is_noticed_once_loaded());
    cr_assert_eq(cuda_classify(&gpu).kind, CUDA_PLAIN, "before cuInit");
}

Test(driver, a_child_notices_what_its_parent_loaded)
{
    cr_assert(is_absent());
    gpu_load();
    check_in_child(driver_present);
}

Test(driver, a_child_leaves_an_initialised_driver_alone)
{
    gpu_start();
    cr_assert(driver_present());
    cuda_classify(&gpu);
    check_in_child(is_absent);
}

static sem_t loader_locked, may_unlock;

static int block_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    sem_post(&loader_locked);
    return sem_wait(&may_unlock) == 0;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(block_in_loader, unused);
    return NULL;
}

Test(driver, a_child_does_not_hang_on_the_loader_lock_of_a_lost_thread)
{
    pthread_t thread;
    sem_init(&loader_locked, 0, 0);
    sem_init(&may_unlock, 0, 0);
    pthread_create(&thread, NULL, hold_loader_lock, NULL);
    sem_wait(&loader_locked);
    check_in_child(is_absent);
    sem_post(&may_unlock);
    pthread_join(thread, NULL);
}

static void start(void)
{
    gpu_start();
    REQUIRE(driver_present());
}

Test(driver, classifies_each_kind_of_memory, .init = start)
{
    CUdeviceptr device, pooled, managed;
    void *pinned;
    CU(cuMemAlloc_v2(&device, 64));
    CU(cuMemAllocAsync(&pooled, 64, NULL));
    CU(cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
    CU(cuMemHostAlloc(&pinned, 64, 0));
    CU(cuCtxSetCurrent(NULL));
    cr_assert_eq(cuda_classify(gpu_pointer(device + 63)).kind, CUDA_DEVICE);
    cr_assert_eq(cuda_classify(gpu_pointer(pooled)).kind, CUDA_DEVICE);
    cr_assert_eq(cuda_classify(gpu_pointer(managed)).kind, CUDA_SHARED);
    cr_assert_eq(cuda_classify(pinned).kind, CUDA_SHARED);
    cr_assert_eq(cuda_classify(&device).kind, CUDA_PLAIN);
    cr_assert_eq(cuda_classify(NULL).kind, CUDA_PLAIN);
}

Test(driver, staging_is_counted_and_pinned_again_after_a_device_reset, .init = start)
{
    char *block = staging_take(8192);
    cr_assert_eq(memory_used(), 8192);
    staging_pin();
    cr_assert_eq(cuda_classify(block).kind, CUDA_SHARED);
    CU(cuDevicePrimaryCtxReset_v2(0));
    gpu_start();
    memset(block, 1, 8192);
    staging_pin();
    cr_assert_eq(cuda_classify(block).kind, CUDA_SHARED);
    CU(cuCtxSetCurrent(NULL));
    staging_trim();
    cr_assert_null(staging_take(1), "it is still taken");
    staging_give_back();
    staging_trim();
    cr_assert_eq(cuda_classify(block).kind, CUDA_PLAIN);
    cr_assert_eq(memory_used(), 0);
}

enum {
    RUNS = 512,
    SPACING = 16,
    BYTES = RUNS * SPACING
};

/* Returns the number of driver copies that the gather took, on the stand-in. */
static unsigned check_runs(bool evenly_spaced)
{
    uint64_t offsets[RUNS];
    size_t sizes[RUNS], total = 0;
    unsigned char packed[BYTES], expected[BYTES], window[2048], *host = pattern(BYTES, 1);
    void *device = gpu_upload(host, BYTES);
    for (size_t i = 0; i < RUNS; total += sizes[i++]) {
        offsets[i] = SPACING * (evenly_spaced ? i : i ^ 5);
        sizes[i] = evenly_spaced ? 8 : 1 + i % 11;
        memcpy(expected + total, host + offsets[i], sizes[i]);
    }
    struct cuda_runs runs = {gpu_address(device), RUNS, offsets, sizes};
    unsigned before = gpu.standin ? gpu.standin->copies : 0;
    cr_assert_eq(cuda_copy(&runs, packed, &(struct cuda_window){window, sizeof window}), 0);
    cr_assert_eq(cuda_wait(), 0);
    unsigned copies = gpu.standin ? gpu.standin->copies - before : 0;
    cr_assert_eq(memcmp(packed, expected, total), 0);

    for (size_t i = 0, at = 0; i < RUNS; at += sizes[i++])
        memcpy(host + offsets[i], memset(packed + at, (int)i, sizes[i]), sizes[i]);
    cr_assert_eq(cuda_copy(&runs, packed, NULL), 0);
    void *scattered = gpu_download(device, BYTES);
    cr_assert_eq(memcmp(scattered, host, BYTES), 0);
    free(scattered);
    free(host);
    return copies;
}

Test(driver, scattered_runs_take_few_copies, .init = start)
{
    cr_assert_leq(check_runs(true), 1);
    cr_assert_leq(check_runs(false), 16);
}

Test(driver, a_refused_pitch_is_copied_row_by_row, .init = start)
{
    if (!gpu.standin)
        cr_skip_test("needs the stand-in");
    gpu.standin->refuse_pitches = true;
    cr_assert_eq(check_runs(true), RUNS);
}
