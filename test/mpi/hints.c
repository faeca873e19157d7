#include "hints.h"

#define NO_SIEVING "romio_ds_write", "disable"

const struct hints hint_sets[] = {
    {"no hints", true, {0}},
    {"sieving", true, {"romio_ds_write", "enable"}},
    {"no collective buffering", true, {"romio_cb_write", "disable"}},
    {"small sieve", true, {"romio_cb_write", "disable", "ind_wr_buffer_size", "8192"}},
    {"no sieving", false, {NO_SIEVING}},
    {"collective buffering", false, {NO_SIEVING, "romio_cb_write", "enable"}},
    {"many aggregators", false, {NO_SIEVING, "cb_config_list", "*:*", "cb_buffer_size", "65536"}},
    {"deferred open", false, {NO_SIEVING, "romio_no_indep_rw", "true"}},
};
