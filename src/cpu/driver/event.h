// Events: places in a stream, or in a capture.
#pragma once

#include "cpu/driver/stream.h"

struct event {
    CUevent handle;
    struct context *context;
    unsigned flags;
    // Where it was last recorded: in a stream, in a capture, or (with both ids 0) nowhere.
    uint64_t stream_id, capture_id;
    struct operation *record; // held
    struct node_list frontier;
    uint64_t reached_nanoseconds;
};

// The event now stands at that operation of the stream.
void event_place(struct event *event, const struct stream *stream, struct operation *record);
// The device has reached the event, if that still exists.
void event_stamp(CUevent handle);
CUresult event_record(CUevent handle, struct stream *stream);
void event_destroy_all(const struct context *context);
