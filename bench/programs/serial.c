/* The program that needs only the HDF5 library itself. */
#include "support.h"

extern const struct workload patterns[], shapes[], habits[], replicas[];

const struct workload *const workload_tables[] = {patterns, shapes, habits, replicas, NULL};
