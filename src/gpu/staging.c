/* We map the block and CUDA only registers it: cudaDeviceReset would free memory that came from
 * cuMemHostAlloc under our feet. */
#include "gpu/staging.h"

#include "base/memory.h"
#include "gpu/driver.h"
#include "gpu/pointer.h"

#include <sys/mman.h>

static void *block;
static size_t block_size;
static bool taken, cannot_pin;

size_t staging_size(void)
{
    return block_size;
}

void *staging_take(size_t size)
{
    if (taken)
        return NULL;
    if (size > block_size) {
        staging_trim();
        void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED)
            return NULL;
        memory_charge(size);
        block_size = size;
        block = mapped;
    }
    taken = true;
    return block;
}

void staging_give_back(void)
{
    taken = false;
}

void staging_pin(void)
{
    if (!cannot_pin && cuda_classify(block).kind == CUDA_PLAIN)
        cannot_pin = driver.cuMemHostRegister_v2(block, block_size, CU_MEMHOSTREGISTER_PORTABLE);
}

static void unpin(void)
{
    struct cuda_buffer pinned = cuda_classify(block);
    if (pinned.kind == CUDA_PLAIN || cuda_enter(&pinned) != CUDA_SUCCESS)
        return;
    driver.cuMemHostUnregister(block);
    cuda_leave(&pinned);
}

void staging_trim(void)
{
    if (!block || taken)
        return;
    if (driver_present())
        unpin();
    munmap(block, block_size);
    memory_refund(block_size);
    block = NULL;
    block_size = 0;
    cannot_pin = false;
}
