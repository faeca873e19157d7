/* Other routes to a file. HDF5 knows a file that is opened again only if the driver is the same,
 * and never under MPI-IO. To it such twins are two files, so nothing tells us when one looks at the
 * other's data. Once twins have met, neither buffers any more.
 *
 * Any rank may take a route alone. False comes with an error: the call must not go ahead. */
#pragma once

#include "object/handle.h"

/* Before the program opens a file, which the driver may read at once. */
bool twins_before_open(const struct file_open_args *opening, bool mpi_driver);

/* Once the program or HDF5 has opened one. */
bool twins_meet(struct file *file);

/* Before a name is looked up, which may follow an external link. */
bool twins_before_lookup(const struct handle *parent, hid_t access_list);

/* Before a read or write, which may go to a file that we cannot name. */
bool twins_before_transfer(struct handle *handle);
