#include "mpi/communicator.h"

#include "host/inspect.h"
#include "host/metadata.h"

struct communicator communicator_of(hid_t fapl)
{
    struct communicator communicator = {0};
    if (!h5.H5Pget_fapl_mpio)
        return communicator;
    struct quiet quiet = quiet_begin();
    communicator.mpi_driver = inspect_driver_features(fapl) & H5FD_FEAT_HAS_MPI;
    if (communicator.mpi_driver && mpi_load()) {
        communicator.mpi_io = h5.H5Pget_fapl_mpio(fapl, &communicator.comm, NULL) >= 0;
        communicator.comm = mpi_adopt(communicator.comm);
        if (communicator.mpi_io) {
            mpi.Comm_rank(communicator.comm, &communicator.rank);
            mpi.Comm_size(communicator.comm, &communicator.ranks);
        }
    }
    quiet_end(quiet);
    communicator.many_ranks = communicator.mpi_driver && communicator.ranks != 1;
    communicator.collective_metadata = communicator.many_ranks && metadata_is_collective(fapl);
    return communicator;
}

static void restrict_file(const struct communicator *communicator, struct file *file)
{
    file->ranks = communicator->many_ranks ? MANY_RANKS : ONE_RANK;
    file->collective_metadata = communicator->collective_metadata;
    /* Ranks that each open a file by themselves may write between each other's elements. */
    file->restrictions |= NO_SIEVING;
    /* Every rank must make the same opens, and the same changes to metadata. */
    if (communicator->many_ranks)
        file->restrictions |= NO_REOPENING | NO_ALLOCATING | OTHER_WRITERS;
    /* Ranks that differ in what they keep open would differ in the metadata that they read. */
    if (communicator->collective_metadata)
        file->restrictions |= NO_HOLDING;
    if (!h5.tested)
        file->restrictions |= COLLECTIVE_ONLY;
}

/* Makes the least of the ranks' values the largest word, and is its own inverse. */
static uint64_t reversed(uint64_t value)
{
    return value ^ INT64_MAX;
}

bool communicator_agree(const struct communicator *communicator, struct file *file,
                        const struct options *options)
{
    if (file && communicator->mpi_driver)
        restrict_file(communicator, file);
    if (!communicator->mpi_io || !communicator->many_ranks || !mpi.known)
        return file;
    struct terms {
        uint64_t unable, off, strict, budget, max_age_ns, stack, reversed_stack;
    } terms = {!file};
    if (file) {
        uint64_t stack = lower_stack(options) >> 1;
        terms = (struct terms){.off = file->mpi == MPI_MODE_OFF,
                               .strict = file->mpi != MPI_MODE_RELAXED,
                               .budget = reversed(file->budget),
                               .max_age_ns = reversed(file->max_age_ns),
                               .stack = stack,
                               .reversed_stack = reversed(stack)};
    }
    mpi.Comm_set_errhandler(communicator->comm, mpi.errors_return);
    bool agreed = mpi_agree(communicator->comm, &terms, sizeof terms);
    if (!file)
        return false;
    if (!agreed || terms.unable)
        return FAIL(bad_value, "another rank cannot open '%s'", file->name) >= 0;
    if (terms.stack != reversed(terms.reversed_stack))
        return FAIL(bad_value, "the ranks that open '%s' differ in under_vol", file->name) >= 0;
    file->mpi = terms.off ? MPI_MODE_OFF : terms.strict ? MPI_MODE_EXACT : MPI_MODE_RELAXED;
    file->budget = reversed(terms.budget);
    file->max_age_ns = reversed(terms.max_age_ns);
    return true;
}
