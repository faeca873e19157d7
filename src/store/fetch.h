/* Reading a dataset whose buffered data cannot be written now. */
#pragma once

#include "request/request.h"

/* Takes the place of the read below, whose selection must be decoded and lie in the extent. Either
 * log may be empty. */
herr_t fetch_through_logs(const struct request *read, const struct log *older,
                          const struct log *newer);
