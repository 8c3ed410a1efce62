// Replaces NVIDIA's runtime, which nvcc links into the program, by writing a jump at each of its entries.
#pragma once

// Covers the objects that were loaded since the last call. The loader's lock serialises its callers.
void patch_new_objects(void);
