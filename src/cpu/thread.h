// Starts the CPU device's own threads.
#pragma once

#include <stdbool.h>

// Tells cuwhy's threads from the program's.
#define OWN_THREAD_NAME "cuwhy-device"

// The thread is detached, and leaves the program's signals to the program's threads. With `takes_faults` a
// fault on it still reaches a handler, as one in the program's callback must. False if it could not start.
bool thread_start(void *(*serve)(void *), void *argument, bool takes_faults);
