// Vector clocks that list only the timelines that they have heard of. They never change, so they are shared.
#pragma once

#include "base/number.h"
#include "base/vector.h"

struct moment {
    size_t timeline;
    uint64_t tick; // from 1
};

// NULL is the empty clock.
struct clock {
    size_t holds, count;
    struct moment moments[]; // by timeline
};

// Gathers the latest moment of each timeline. A zeroed struct is ready.
struct clock_builder {
    VECTOR(size_t) timelines;
    VECTOR(uint64_t) ticks; // by timeline
};

// 0 if the clock lacks that timeline.
uint64_t clock_tick(const struct clock *clock, size_t timeline);
struct clock *clock_hold(struct clock *clock);
void clock_let_go(struct clock *clock);

void clock_add_moment(struct clock_builder *builder, struct moment moment);
void clock_add_clock(struct clock_builder *builder, const struct clock *clock);
// Held once. The builder is empty again.
struct clock *clock_build(struct clock_builder *builder);
