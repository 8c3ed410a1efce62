// Why the program could not be run, and what to do about it.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// The exit statuses of env(1).
enum { STATUS_CUWHY_FAILED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

struct failure {
    int status;
    const char *message, *remedy;
    struct arena arena;
};

// Always returns false, for `return failure_set(...)`. The remedy may be NULL.
bool failure_set(struct failure *failure, int status, const char *remedy, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
// For a system call that has just failed.
bool failure_from_errno(struct failure *failure, const char *action);
