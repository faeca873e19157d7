/* Journaled data of a compressed dataset, which only HDF5's collective write can store. */
#pragma once

#include "mpi/state.h"

/* Collective, inside a drain. */
void compressed_write(struct shared *shared, unsigned slot);
