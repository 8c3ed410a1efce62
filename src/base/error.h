// Why an operation failed, in words for the user.
#pragma once

#include <stdbool.h>

struct error {
    char text[256];
};

// Always returns false, for `return error_set(...)`.
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
