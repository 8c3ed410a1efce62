// Frames come from per-worker free lists: -G code makes a call every few dozen instructions.
#pragma once

#include "cpu/state.h"

// Its memory holds whatever was there before, as a GPU's stack does.
struct frame *frame_create(struct worker *worker, const struct code *code, bool tracks_undefined);
// Makes its registers defined.
void frame_forget_taints(struct frame *frame);
void frame_destroy(struct worker *worker, struct frame *frame);
// Takes lanes out of a called function's frame, and destroys it after the last.
void frame_leave(struct worker *worker, struct frame *frame, lane_mask lanes);
