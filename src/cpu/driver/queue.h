// When work runs. The order of submission is always a valid one, so work runs at once on the calling thread
// unless it must follow a host callback. Callbacks, and the work behind them, run in order on one thread.
#pragma once

#include "cpu/driver/work.h"

// The number of a queued piece of work. Whatever ran at once has ticket 0.
typedef uint64_t queue_ticket;

// Runs the work once the one with the ticket `after` has finished.
queue_ticket queue_submit(const struct work *work, struct context *context, queue_ticket after);
bool queue_has_finished(queue_ticket ticket);
// Lets go of the driver's lock meanwhile, so look up handles again afterwards. Flushes device printf.
void queue_wait(queue_ticket ticket);
// At exit, and without the lock. Gives up on work that does not end.
void queue_drain(void);
