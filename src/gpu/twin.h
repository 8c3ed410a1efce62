// Makes and loads an image's instrumented twin. Callers hold the lock.
#pragma once

#include "gpu/image.h"

// The twin in that context. NULL if there is no context, or if the image has been refused.
CUmodule twin_module(struct loaded_image *image, struct context *context);
void twin_unload(struct loaded_image *image);
// The sites of every twin.
const struct sites *twin_sites(void);
