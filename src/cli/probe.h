// Whether NVIDIA's driver and a GPU work here.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct probe {
    bool works;
    char driver_path[PATH_MAX];
    unsigned sm;       // of the first GPU: 90 for compute capability 9.0
    char problem[256]; // when it does not work
};

// Asks in a child process, so that the launcher holds no GPU and outlives a broken driver.
void probe_gpu(struct probe *probe);
