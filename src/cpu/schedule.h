// Spreads a launch's blocks over the workers. A worker runs one block after another, and keeps several
// resident only when they wait, as far as the modelled card would.
#pragma once

#include "cpu/state.h"

struct schedule *schedule_create(struct grid *grid);
// Runs the launch until it has finished, or until a whole round has made no progress.
enum grid_state schedule_advance(struct schedule *schedule);
// Ends the blocks that are left.
void schedule_destroy(struct schedule *schedule, bool is_deadlocked);
