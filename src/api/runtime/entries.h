// Our CUDA runtime API, as the guest installs it in a program that runs without a GPU.
#pragma once

// Our function for a symbol of the runtime, or NULL.
void *runtime_entry(const char *symbol);
// Stands for a call that we have no function for: names it, and returns cudaErrorNotSupported.
int runtime_unsupported(const char *symbol);
