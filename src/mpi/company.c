#include "mpi/company.h"

struct company company_of(hid_t fapl)
{
    struct company company = {0};
    if (!h5.H5Pget_fapl_mpio)
        return company;
    unsigned long features = 0;
    struct quiet quiet = quiet_begin();
    h5.H5FDdriver_query(h5.H5Pget_driver(fapl), &features);
    company.mpi_driver = features & H5FD_FEAT_HAS_MPI;
    if (company.mpi_driver && mpi_load()) {
        company.mpi_io = h5.H5Pget_fapl_mpio(fapl, &company.comm, NULL) >= 0;
        company.comm = mpi_adopt(company.comm);
        if (company.mpi_io) {
            mpi.Comm_rank(company.comm, &company.rank);
            mpi.Comm_size(company.comm, &company.ranks);
        }
    }
    quiet_end(quiet);
    company.many_ranks = company.mpi_driver && company.ranks != 1;
    return company;
}

/* Makes the least of the ranks' values the largest word, and is its own inverse. */
static uint64_t reversed(uint64_t value)
{
    return value ^ INT64_MAX;
}

bool company_agree(const struct company *company, struct file *file, const struct options *options)
{
    if (!company->mpi_io || !company->many_ranks || !mpi.known)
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
    mpi.Comm_set_errhandler(company->comm, mpi.errors_return);
    bool agreed = mpi_agree(company->comm, &terms, sizeof terms);
    if (!file)
        return false;
    if (!agreed || terms.unable) {
        FAIL(bad_value, "another rank cannot open '%s'", file->name);
        return false;
    }
    if (terms.stack != reversed(terms.reversed_stack)) {
        FAIL(bad_value, "the ranks that open '%s' differ in under_vol", file->name);
        return false;
    }
    file->mpi = terms.off ? MPI_MODE_OFF : terms.strict ? MPI_MODE_EXACT : MPI_MODE_RELAXED;
    file->budget = reversed(terms.budget);
    file->max_age_ns = reversed(terms.max_age_ns);
    return true;
}
