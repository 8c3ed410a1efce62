// Failures that the program may yet make good, by trying again with success.
#pragma once

#include "finding/finding.h"

// The finding is recovered when `what` (a call's or kernel's name, which must stay valid) next succeeds:
// at `site`, or anywhere if that is NULL.
void recovery_await(uint32_t number, const char *what, const struct host_stack *site);
// Cheap while nothing is awaited.
void recovery_note_success(const char *what);
