// Host call stacks, cheap enough to take at every launch and allocation.
#pragma once

#include "finding/finding.h"

// The caller's stack. Equal stacks give one pointer, which stays valid.
const struct host_stack *stack_capture(void);
