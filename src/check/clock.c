#include "check/clock.h"

#include <stdlib.h>

uint64_t clock_tick(const struct clock *clock, size_t timeline)
{
    for (size_t low = 0, high = clock ? clock->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (clock->moments[middle].timeline == timeline)
            return clock->moments[middle].tick;
        if (clock->moments[middle].timeline < timeline)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

struct clock *clock_hold(struct clock *clock)
{
    if (clock)
        clock->holds++;
    return clock;
}

void clock_let_go(struct clock *clock)
{
    if (clock && !--clock->holds)
        free(clock);
}

void clock_add_moment(struct clock_builder *builder, struct moment moment)
{
    while (builder->ticks.count <= moment.timeline)
        VECTOR_PUSH(&builder->ticks, 0);
    uint64_t *tick = &builder->ticks.items[moment.timeline];
    if (!*tick)
        VECTOR_PUSH(&builder->timelines, moment.timeline);
    *tick = max_u64(*tick, moment.tick);
}

void clock_add_clock(struct clock_builder *builder, const struct clock *clock)
{
    for (size_t i = 0; clock && i < clock->count; i++)
        clock_add_moment(builder, clock->moments[i]);
}

static int compare_timelines(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

struct clock *clock_build(struct clock_builder *builder)
{
    size_t *timelines = builder->timelines.items, count = builder->timelines.count, sorted = 1;
    if (!count)
        return NULL;
    while (sorted < count && timelines[sorted - 1] < timelines[sorted])
        sorted++;
    if (sorted < count)
        qsort(timelines, count, sizeof *timelines, compare_timelines);
    struct clock *clock = alloc_resize(NULL, 1, sizeof *clock + count * sizeof *clock->moments);
    *clock = (struct clock){1, count};
    for (size_t i = 0; i < count; i++) {
        clock->moments[i] = (struct moment){timelines[i], builder->ticks.items[timelines[i]]};
        builder->ticks.items[timelines[i]] = 0;
    }
    builder->timelines.count = 0;
    return clock;
}
