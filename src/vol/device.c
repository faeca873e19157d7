#include "vol/device.h"

herr_t device_read(const struct transfer *transfer)
{
    return data_read(transfer);
}

herr_t device_write(const struct transfer *transfer)
{
    return data_write(transfer);
}
