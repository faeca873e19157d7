#include "route/twins.h"

#include "buffer/drain.h"
#include "buffer/order.h"
#include "host/inspect.h"
#include "mpi/shared.h"

/* Writes out the files with these inodes but one, and unless that is NULL ends their buffering. */
static bool write_out_twins(struct inodes inodes, struct file *self)
{
    bool going = true;
    EACH_FILE (file) {
        if (file == self || !inodes_match(inodes, file->inodes))
            continue;
        if (going && !file_is_busy(file)) {
            going = !file->shared || shared_write_through_file(file);
            drain_file(file, DRAIN_QUERY);
        }
        if (self) {
            self->restrictions |= EXPOSED;
            file->restrictions |= EXPOSED;
        }
    }
    return going;
}

/* Natively, what is written through MPI-IO is in the file at once. Any other driver has caches, so
 * no program can count on seeing it by another route before a flush. */
static bool mpi_in_use;

static bool mpi_has_data(void)
{
    return mpi_in_use && (anything_pending() || shared_any_journals());
}

static bool write_out_for_unknown_route(void)
{
    EACH_FILE (file)
        if (file->ranks != NO_MPI && !file_is_busy(file))
            drain_file(file, DRAIN_QUERY);
    return shared_write_through_everything();
}

bool twins_before_open(const struct file_open_args *opening, bool mpi_driver)
{
    mpi_in_use |= mpi_driver;
    if (!mpi_has_data())
        return true;
    /* A driver that does not go by the name may read ahead into any file as it opens. */
    struct inodes inodes = inodes_of(opening->name);
    return inodes_key(inodes) || mpi_driver || opening->fcpl >= 0 ? write_out_twins(inodes, NULL)
                                                                  : write_out_for_unknown_route();
}

bool twins_meet(struct file *file)
{
    if (!file->twins_sought)
        file->twins_sought = write_out_twins(file->inodes, file);
    return file->twins_sought;
}

bool twins_before_lookup(const struct handle *parent, hid_t access_list)
{
    const struct file *file = parent->open_file->file;
    return !mpi_has_data() || !file ||
           !(file->loads_whole || inspect_links_load_whole_files(access_list)) ||
           write_out_for_unknown_route();
}

bool twins_before_transfer(struct handle *handle)
{
    if (!mpi_has_data())
        return true;
    /* A driver such as h5py's for file objects may get the bytes from anywhere. */
    const struct file *file = order_may_alias(handle) ? NULL : handle->dataset->file;
    return (file &&
            (inodes_key(file->inodes) || file->age != FILE_EXISTED || file->ranks != NO_MPI)) ||
           write_out_for_unknown_route();
}
