// Makes and loads an image's instrumented twin. Callers hold the lock.
#pragma once

#include "gpu/image.h"

// The twin in that context. NULL if there is no context, or if the image has been refused.
CUmodule twin_module(struct loaded_image *image, struct context *context);
void twin_unload(struct loaded_image *image);
// Enters a variable of the image in the ledger, unless it is there.
void twin_enter_variable(struct loaded_image *image, const char *name, device_address start, uint64_t bytes);
// The sites of every twin.
const struct sites *twin_sites(void);
