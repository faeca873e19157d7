/* Preloaded into h5bench, which seeds its data from the clock, so that two runs can be compared. */
#include <stdlib.h>

void srand(unsigned seed)
{
    (void)seed;
}
