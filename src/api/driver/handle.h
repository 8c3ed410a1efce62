// The lifetimes of streams and events. The driver follows a destroyed handle into freed memory, so the call
// must be refused before it gets there.
#pragma once

#include <cuda.h>

// Reports a stream or event that has been destroyed, and returns the status for that.
CUresult handle_check(const void *handle);
// Marks the context's streams and events as destroyed by the current call.
void handle_destroy_context(CUcontext context);
