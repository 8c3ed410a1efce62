// The model of stream order, and sets of bytes, each against a plain reference on seeded random input.
#include "check/history.h"
#include "listener.h"

#include <stdlib.h>

enum { STREAMS = 5, STEPS = 120, SEEDS = 200, BASE = 1 << 20 };

static uint64_t random_state;

static unsigned random_below(unsigned limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 33) % limit;
}

static struct operation *run(struct order *order, struct order_stream *stream, struct operation *after)
{
    struct operation *operation = order_hold(order_submit(order, stream, &after, 1));
    order_stamp(order, operation);
    order_finish(order, operation);
    return operation;
}

// CUDA's rules, as a matrix of every pair.
struct reference {
    enum stream_kind kinds[STEPS];
    unsigned streams[STEPS];
    bool precedes[STEPS][STEPS], is_waited[STEPS];
};

static void reference_submit(struct reference *reference, unsigned new, unsigned awaited)
{
    for (unsigned old = 0; old < new; old++) {
        enum stream_kind a = reference->kinds[old], b = reference->kinds[new];
        bool is_implicit = (a == STREAM_LEGACY || b == STREAM_LEGACY) && a != STREAM_NON_BLOCKING &&
                           b != STREAM_NON_BLOCKING;
        if (is_implicit || old == awaited || reference->is_waited[old] ||
            reference->streams[old] == reference->streams[new])
            for (unsigned older = 0; older <= old; older++)
                reference->precedes[older][new] |= reference->precedes[older][old];
    }
    reference->precedes[new][new] = true;
}

static void compare_one_program(void)
{
    static const enum stream_kind kinds[STREAMS] = {STREAM_LEGACY, STREAM_BLOCKING, STREAM_PER_THREAD,
                                                    STREAM_NON_BLOCKING, STREAM_NON_BLOCKING};
    static struct reference reference;
    static struct order order;
    static struct order_context contexts[SEEDS], *context = contexts;
    struct order_stream streams[STREAMS];
    struct operation *operations[STEPS];
    memset(&reference, 0, sizeof reference);
    for (unsigned i = 0; i < STREAMS; i++)
        streams[i] = (struct order_stream){context, {.kind = kinds[i]}, NULL};
    context++;
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned stream = reference.streams[step] = random_below(STREAMS),
                 awaited = random_below(4 * step + 1);
        reference.kinds[step] = kinds[stream];
        reference_submit(&reference, step, awaited);
        operations[step] = run(&order, &streams[stream], awaited < step ? operations[awaited] : NULL);
        for (unsigned old = 0; old < step; old++)
            assert_int_equal(order_precedes(operations[old], operations[step]),
                             reference.precedes[old][step]);
        unsigned waited = random_below(10 * (step + 1));
        if (waited <= step) {
            order_wait(&order, operations[waited]);
            for (unsigned old = 0; old <= waited; old++)
                reference.is_waited[old] |= reference.precedes[old][waited];
        }
    }
}

static void clocks_agree_with_the_rules(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        random_state = seed;
        compare_one_program();
    }
}

static void forks_and_joins_need_no_more_timelines(void **state)
{
    (void)state;
    static struct order order;
    static struct order_context context;
    struct order_stream trunk = {&context, {.kind = STREAM_BLOCKING}, NULL};
    for (int i = 0; i < 1000; i++) {
        struct order_stream branch = {&context, {.kind = STREAM_NON_BLOCKING}, NULL};
        struct operation *fork = run(&order, &trunk, NULL);
        run(&order, &trunk, NULL);
        run(&order, &trunk, run(&order, &branch, fork));
    }
    assert_int_equal(order.timelines.count, 2);
}

static struct patch random_patch(bool is_set[TILE_BYTES])
{
    struct patches patches = {0};
    unsigned grain = 1U << random_below(MAX_GRAIN_SHIFT + 1), at = grain * random_below(64);
    memset(is_set, 0, TILE_BYTES);
    for (unsigned runs = 1 + random_below(3); runs--; at += grain * random_below(40)) {
        unsigned bytes = grain * (1 + random_below(100));
        patches_add_range(&patches, BASE + at, bytes, USAGE_WRITE);
        memset(is_set + at, 1, bytes);
        at += bytes;
    }
    assert_int_equal(patches.count, 1);
    struct patch patch = patches.items[0];
    free(patches.items);
    return patch;
}

static void patches_are_exact(void **state)
{
    (void)state;
    static bool in_a[TILE_BYTES], in_b[TILE_BYTES];
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        random_state = seed;
        struct patch a = random_patch(in_a), b = random_patch(in_b);
        device_address first = 0, expected = 0;
        patch_meets(&a, &b, &first);
        bool is_left = patch_subtract(&a, &b);
        for (unsigned at = TILE_BYTES; at--;) {
            struct patch byte = patch_of_range(BASE + at, 1, USAGE_READ);
            device_address where;
            assert_int_equal(is_left && patch_meets(&a, &byte, &where), in_a[at] && !in_b[at]);
            expected = in_a[at] && in_b[at] ? BASE + at : expected;
        }
        assert_int_equal(first, expected);
        free(a.bits);
        free(b.bits);
    }
}

static bool is_always_visible(device_address address)
{
    return address;
}

static struct operation *touch(struct history *history, struct order_stream *stream, unsigned offset,
                               enum usage usage)
{
    static const struct host_stack nowhere;
    static const struct source_line line;
    static struct patches patches;
    struct operation *operation = order_submit(&history->order, stream, NULL, 0);
    operation->origin.kind = PARTY_KERNEL;
    operation->origin.stack = &nowhere;
    patches_add_range(&patches, BASE + offset, 4, usage);
    patches.items[0].line = &line;
    order_stamp(&history->order, operation);
    history_note_accesses(history, operation, &patches, false);
    order_finish(&history->order, operation);
    return operation;
}

static void the_history_holds_only_what_can_race(void **state)
{
    (void)state;
    static struct history history = {.is_host_visible = is_always_visible};
    static struct order_context context;
    struct order_stream one = {&context, {STREAM_BLOCKING, .number = 1}, NULL};
    struct order_stream two = {&context, {STREAM_BLOCKING, .number = 2}, NULL};
    struct operation *replaced = order_hold(touch(&history, &one, 0, USAGE_WRITE));
    touch(&history, &one, 0, USAGE_WRITE);
    assert_true(LIST_EMPTY(&replaced->traces));
    touch(&history, &two, 4, USAGE_READ);
    touch(&history, &one, 8, USAGE_TALLY);
    touch(&history, &two, 8, USAGE_TALLY);
    listener_expect_nothing();
    assert_int_equal(history_host_freedom(&history, BASE + 3, 1), HOST_MAY_NOT_TOUCH);
    assert_int_equal(history_host_freedom(&history, BASE + 4, 4), HOST_MAY_READ);

    touch(&history, &two, 2, USAGE_READ);
    const struct finding *finding = listener_expect(CAUSE_STREAM_RACE);
    assert_int_equal(finding->access.address, BASE + 2);
    assert_int_equal(finding->other_party.stream.number, 1);

    order_wait(&history.order, one.last);
    order_wait(&history.order, two.last);
    history_settle(&history);
    assert_int_equal(history.tiles.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_agree_with_the_rules),
        cmocka_unit_test(forks_and_joins_need_no_more_timelines),
        cmocka_unit_test(patches_are_exact),
        cmocka_unit_test(the_history_holds_only_what_can_race),
    };
    return cmocka_run_group_tests(tests, listener_start, NULL);
}
