// Stream capture: work that a stream would run becomes the nodes of a graph.
#pragma once

#include "cpu/driver/event.h"

CUresult capture_add(struct stream *stream, const struct work *work);
CUresult capture_record_event(const struct stream *stream, struct event *event);
// For a stream or an event that is in a capture. This is how streams fork and join.
CUresult capture_wait_event(struct stream *stream, const struct event *event);
// The stream is being destroyed.
void capture_leave(struct stream *stream);

// Each of these fails, and invalidates the captures concerned, if a call would disturb one.
CUresult capture_forbid(const struct stream *stream);
CUresult capture_forbid_event(const struct event *event);
CUresult capture_forbid_in_context(const struct context *context);
CUresult capture_forbid_legacy_use(const struct stream *stream);
// For calls such as an allocation, whose effect a replay would lack. The capture modes decide.
CUresult capture_forbid_unsafe_call(void);
