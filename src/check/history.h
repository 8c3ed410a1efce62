// What the work that the host has not waited for has touched, and the races between its parts. It knows no
// device. The caller does the locking.
#pragma once

#include "base/map.h"
#include "base/ranges.h"
#include "check/order.h"
#include "check/patch.h"

struct history {
    struct order order;
    bool (*is_host_visible)(device_address address);
    VECTOR(device_address) changed_tiles; // for the device to take: where host code may now do more, or less

    struct map tiles;
    struct ranges lifetimes;
    struct operations fading; // waited for, but only after the submission of something that is unfinished
    size_t faded_count;
};

// Each of these three is for an operation between order_stamp and order_finish, and reports its races.
// Empties `patches`. `has_waited` is for a launch that was held up, while other work and the host went on.
void history_note_accesses(struct history *history, struct operation *operation, struct patches *patches,
                           bool has_waited);
void history_note_allocation(struct history *history, struct operation *operation, device_address start,
                             uint64_t bytes);
void history_note_free(struct history *history, struct operation *operation, device_address start,
                       uint64_t bytes);
// The memory at `start` is gone.
void history_forget(struct history *history, device_address start);
// Drops what can race no more. Call it after order_wait and order_finish.
void history_settle(struct history *history);

// Each of these is for a range within one tile.
enum host_freedom { HOST_MAY_WRITE, HOST_MAY_READ, HOST_MAY_NOT_TOUCH };
// What host code can do there without meeting outstanding work.
enum host_freedom history_host_freedom(const struct history *history, device_address start, uint64_t bytes);
// Host code touches the range. Reports a race, with the stack that `capture` gives. A flag that the host
// reads counts as a wait for the work that set it; so does a race, which is thus reported once.
void history_note_host_access(struct history *history, const struct patch *access, enum party_kind party,
                              const struct host_stack *(*capture)(void));
// Host code can reach the range unseen, so it may have read any flag there.
void history_assume_polled(struct history *history, device_address start, uint64_t bytes);
