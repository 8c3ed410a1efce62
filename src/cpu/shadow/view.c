#include "cpu/shadow/view.h"

#include "base/alloc.h"
#include "base/number.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { DIGIT_BITS = 3, WAYS = 1 << DIGIT_BITS };

// A node with one reference may change; any other is constant.
struct view {
    atomic_uint references;
    union {
        struct view *children[WAYS];
        uint32_t times[WAYS]; // on the last level
    };
};

unsigned view_levels(uint64_t key_count)
{
    return 1 + (63 - __builtin_clzll(key_count | 1)) / DIGIT_BITS;
}

static unsigned digit(uint64_t key, unsigned levels)
{
    return (key >> (levels - 1) * DIGIT_BITS) % WAYS;
}

uint32_t view_time(const struct view *view, unsigned levels, uint64_t key)
{
    for (; view && levels > 1; levels--)
        view = view->children[digit(key, levels)];
    return view ? view->times[key % WAYS] : 0;
}

struct view *view_share(struct view *view)
{
    if (view)
        view->references++;
    return view;
}

void view_drop(struct view **view, unsigned levels)
{
    struct view *node = *view;
    *view = NULL;
    if (!node || --node->references)
        return;
    for (unsigned i = 0; levels > 1 && i < WAYS; i++)
        view_drop(&node->children[i], levels - 1);
    free(node);
}

static struct view *own(struct view **view, unsigned levels)
{
    if (*view && (*view)->references == 1)
        return *view;
    struct view *copy = alloc_zeroed(1, sizeof *copy);
    copy->references = 1;
    for (unsigned i = 0; *view && i < WAYS; i++)
        if (levels > 1)
            copy->children[i] = view_share((*view)->children[i]);
        else
            copy->times[i] = (*view)->times[i];
    view_drop(view, levels);
    return *view = copy;
}

void view_raise(struct view **view, unsigned levels, uint64_t key, uint32_t time)
{
    if (view_time(*view, levels, key) >= time)
        return;
    for (; levels > 1; levels--)
        view = &own(view, levels)->children[digit(key, levels)];
    own(view, 1)->times[key % WAYS] = time;
}

// The join of two nodes: one of them, borrowed, if it knows all that the other does; else a new one.
static struct view *joined(struct view *a, struct view *b, unsigned levels)
{
    if (a == b || !a || !b)
        return a ? a : b;
    struct view result = {0};
    bool is_a = true, is_b = true;
    for (unsigned i = 0; i < WAYS; i++)
        if (levels > 1) {
            result.children[i] = joined(a->children[i], b->children[i], levels - 1);
            is_a &= result.children[i] == a->children[i];
            is_b &= result.children[i] == b->children[i];
        } else {
            result.times[i] = max_u64(a->times[i], b->times[i]);
            is_a &= result.times[i] == a->times[i];
            is_b &= result.times[i] == b->times[i];
        }
    if (is_a || is_b)
        return is_b ? b : a;
    struct view *node = alloc_zeroed(1, sizeof *node);
    *node = result;
    for (unsigned i = 0; levels > 1 && i < WAYS; i++)
        view_share(node->children[i]);
    return node;
}

void view_join(struct view **view, unsigned levels, struct view *other)
{
    struct view *result = joined(*view, other, levels);
    if (result == *view)
        return;
    view_share(result);
    view_drop(view, levels);
    *view = result;
}
