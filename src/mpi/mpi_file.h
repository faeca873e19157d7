/* Settings of HDF5's own MPI_File, changed for the length of a collective drain. */
#pragma once

#include "mpi/state.h"

/* False where HDF5 refuses independent writes, which lone access needs. */
bool mpi_file_learn(struct shared *shared, const struct handle *handle);

/* ROMIO writes data with gaps by rewriting the gaps under a lock that plain writes do not take, so
 * one rank's merged write could undo another's. Our writes go down with that turned off.
 * Collective. */
void allow_sieving(struct shared *shared, bool allowed);

/* When MPI-IO fails on one rank only, HDF5 skips a collective call there and the others hang. So
 * between these two it is told of no error. */
mpi_handle trap_errors(struct shared *shared);

/* Returns whether there was one, and pushes it. */
bool untrap_errors(struct shared *shared, mpi_handle previous);
