/* Two jobs on the files that a workload wrote. */
#pragma once

#include <hdf5.h>

/* Prints a line for each dataset and attribute, with its shape and a hash of its values. */
void digest(int count, char **paths);

/* Times writing the same groups and datasets again, one call for each dataset. */
void rewrite(int count, char **paths);

/* Calls `visit` for every object of a file, parents first, in order of name. */
void visit_file(const char *path, H5O_iterate2_t visit);

/* Returns the dataset's chunk shape in `chunk`, or false if it has none. */
hbool_t get_chunk(hid_t dataset, hsize_t *chunk);
