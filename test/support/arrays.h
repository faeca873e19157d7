#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
/* Sizes or coordinates as an argument to HDF5. */
#define DIMS(...) ((const hsize_t[]){__VA_ARGS__})
