#pragma once

#include "host/host.h"

/* Call it once the host is bound. */
const H5VL_class_t *connector_class(void);
