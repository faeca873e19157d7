#include "mpi/routes.h"

#include "defer/drain.h"
#include "defer/forward.h"
#include "host/inspect.h"
#include "mpi/shared.h"

static bool write_out(struct file *file)
{
    bool settled = !file->shared || shared_settle_file(file);
    drain_file(file, DRAIN_QUERY);
    return settled;
}

/* Calls `meet` for the files at the place but one. It may close datasets, and so free files. */
static bool each_twin(struct place place, struct file *self, bool (*meet)(struct file *))
{
    bool going = true;
    for (struct link *link = all_files.next; link != &all_files;) {
        struct file *file = OWNER(link, struct file, in_all);
        if (file == self || !places_meet(place, file->place)) {
            link = link->next;
            continue;
        }
        file->references++;
        going = going && meet(file);
        if (self)
            self->exposed = file->exposed = true;
        link = link->next;
        file_release(file);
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
    LIST_EACH (link, &waiting_files)
        if (OWNER(link, struct file, in_waiting)->mpi_driver)
            drain_file(OWNER(link, struct file, in_waiting), DRAIN_QUERY);
    return shared_settle_everything();
}

bool routes_before_open(const struct file_opening *opening, bool mpi_driver)
{
    mpi_in_use |= mpi_driver;
    if (!mpi_has_data())
        return true;
    /* A driver that does not go by the name may read ahead into any file as it opens. */
    struct place place = place_of(opening->name);
    return place_key(place) || mpi_driver || opening->fcpl >= 0 ? each_twin(place, NULL, write_out)
                                                                : write_out_for_unknown_route();
}

bool routes_meet(struct file *file)
{
    if (!file->twins_sought)
        file->twins_sought = each_twin(file->place, file, write_out);
    return file->twins_sought;
}

bool routes_before_lookup(const struct handle *parent, hid_t access_list)
{
    const struct file *file = parent->origin->file;
    return !mpi_has_data() || !file ||
           !(file->loads_whole || inspect_links_load_whole_files(access_list)) ||
           write_out_for_unknown_route();
}

bool routes_before_transfer(struct handle *handle)
{
    if (!mpi_has_data())
        return true;
    /* A driver such as h5py's for file objects may get the bytes from anywhere. */
    const struct file *file = forward_may_alias(handle) ? NULL : handle->dataset->file;
    return (file && (place_key(file->place) || file->created || file->mpi_driver)) ||
           write_out_for_unknown_route();
}
