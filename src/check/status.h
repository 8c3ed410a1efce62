// The statuses that CUDA calls return. The driver and the runtime number their common ones alike.
#pragma once

#include <stdbool.h>

// Its name in the API that `call` belongs to, or NULL.
const char *status_name(int status, const char *call);
// What it means, in a few words, or NULL.
const char *status_description(int status);
// Whether it comes from a kernel's fault, after which every call in the context returns it.
bool status_ends_context(int status);
