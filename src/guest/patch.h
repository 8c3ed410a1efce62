// Replaces functions of NVIDIA's runtime, which nvcc links into the program, by writing a jump at their
// entries.
#pragma once

// Replaces the whole runtime in the objects that were loaded since the last call. The loader's lock
// serialises its callers.
void patch_new_objects(void);
// Replaces one function, in every runtime that is still NVIDIA's.
void patch_function(const char *symbol, const void *replacement);
