// The one lock on the checking layer's records. It is held briefly and never nested, so that a fork or a
// signal handler has only this to think about.
#pragma once

#include <stdbool.h>

// The guest is loaded at start-up, so its thread-local variables can do without a call to find them.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

void lock_take(void);
void lock_release(void);
bool lock_is_mine(void);
