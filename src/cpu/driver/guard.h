// Catches host code that touches pinned or managed memory while device work on it is outstanding, by
// protecting the pages concerned. All but the last four functions are called with the driver's lock.
#pragma once

#include "base/number.h"

// Brings the protections into line with the history.
void guard_update(void);
// The memory at `start` is about to be released.
void guard_forget(device_address start);
// Around device work. Registered memory has no second mapping through which that could reach it.
void guard_pause(void);
void guard_resume(void);

// Whether any memory is watched in this process.
bool guard_is_on(void);
// Whether the range may lie in memory that is watched. Quick, and takes no lock.
bool guard_may_cover(const void *start, size_t bytes);
// Around a system call that is given the range, which would fail where host code would be caught and go on.
void guard_lend(const void *start, size_t bytes, bool is_written);
void guard_take_back(const void *start, size_t bytes);
