// The modules and libraries that the program loads. The program keeps the driver's handles to the originals,
// so every question about a kernel gets the answer that it would get without cuwhy. Once a kernel is launched
// or a variable is wanted, an instrumented twin is loaded, which from then on runs the kernels and holds the
// variables. Callers hold the lock.
#pragma once

#include "check/module.h"
#include "gpu/context.h"
#include "gpu/instrument/instrument.h"

struct twin {
    struct context *context;
    CUmodule module;
};

struct loaded_image {
    CUlibrary library; // the original is one of these two
    CUmodule module;
    const void *unread; // the image, while `contents` can wait
    struct module *contents;
    bool is_closed; // one of NVIDIA's libraries
    bool is_unloaded;

    enum { TWIN_UNTRIED, TWIN_MADE, TWIN_REFUSED } state;
    enum cause refusal;
    struct error reason;
    const struct ptx_module *ptx;
    struct instrumented code;
    char log[256]; // the compiler's
    void *log_options[2];
    CUlibrary twin_library;
    VECTOR(struct twin) twins;
    VECTOR(device_address) variables; // those entered in the ledger
};

extern const struct override image_overrides[];

// By CUmodule or CUlibrary; NULL for one that was loaded out of our sight.
struct loaded_image *image_of(const void *handle);
// NULL if it cannot be read.
struct module *image_contents(struct loaded_image *image);
