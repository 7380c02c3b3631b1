/* Polls for some work, and exits with more still recorded. */
#include "tests/automatic/unaware.h"

volatile int* start_counting(int launches);

int main(void) { return reaches_its_end(start_counting(kLaunches)) && start_counting(kLaunches) != NULL ? 0 : 1; }
