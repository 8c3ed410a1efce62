// Contexts, whose end frees what was made in them.
#pragma once

#include <cuda.h>

// The calling thread's, or NULL.
CUcontext context_of_thread(void);
// Arranges for the device to finish at exit. Handlers run last first, so once a context exists, this one
// comes before the driver's own shutdown.
void context_finish_at_exit(void);
