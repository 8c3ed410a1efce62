#include "cpu/builtins.h"

#include "cpu/access.h"
#include "cpu/heap.h"
#include "cpu/observe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *builtin_read_string(struct warp *warp, const struct op *op, unsigned lane, device_address address,
                          size_t max_length)
{
    VECTOR(char) text = {0};
    for (const uint8_t *at;
         text.count < max_length && (at = access_pointer(warp, op, lane, ACCESS_READ, address++, 1)) && *at;)
        VECTOR_PUSH(&text, *at);
    VECTOR_PUSH(&text, 0);
    return text.items;
}

static uint64_t builtin_malloc(struct warp *warp, const struct op *op, unsigned lane,
                               const uint64_t *arguments)
{
    (void)lane;
    return heap_allocate(warp, op, arguments[0]);
}

static uint64_t builtin_free(struct warp *warp, const struct op *op, unsigned lane, const uint64_t *arguments)
{
    heap_free(warp, op, lane, arguments[0]);
    return CUDA_SUCCESS;
}

static uint64_t builtin_cuda_malloc(struct warp *warp, const struct op *op, unsigned lane,
                                    const uint64_t *arguments)
{
    device_address start = heap_allocate(warp, op, arguments[1]);
    uint8_t *result = access_pointer(warp, op, lane, ACCESS_WRITE, arguments[0], sizeof start);
    if (result)
        memcpy(result, &start, sizeof start);
    return start ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// The arguments are the condition, the file, the line and the function.
static uint64_t builtin_assert_fail(struct warp *warp, const struct op *op, unsigned lane,
                                    const uint64_t *arguments)
{
    struct block *block = warp->block;
    char *condition = builtin_read_string(warp, op, lane, arguments[0], SIZE_MAX);
    char *file = builtin_read_string(warp, op, lane, arguments[1], SIZE_MAX);
    char *function = builtin_read_string(warp, op, lane, arguments[3], SIZE_MAX);
    struct xyz thread = xyz_position(block->grid->launch->block, warp->index * LANES + lane);
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
            (unsigned)arguments[2], function, block->position.x, block->position.y, block->position.z,
            thread.x, thread.y, thread.z, condition);
    bool is_first;
    struct observation *observation =
        observe_begin(warp, op, lane, CAUSE_ASSERT, CUDA_ERROR_ASSERT, &is_first);
    if (is_first) {
        observation->finding.cause = CAUSE_ASSERT;
        observe_place(observation, warp->frame, op);
        observation->finding.subject = arena_string(&block->grid->arena, condition, strlen(condition));
    }
    observe_end(warp);
    free(condition);
    free(file);
    free(function);
    return 0;
}

static const struct {
    const char *name;
    builtin_function *function;
} builtins[] = {
    {"vprintf", builtin_printf},
    {"malloc", builtin_malloc},
    {"free", builtin_free},
    {"__assertfail", builtin_assert_fail},
    {"__cudaCDP2Malloc", builtin_cuda_malloc},
    {"__cudaCDP2Free", builtin_free},
};

builtin_function *builtin_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (!strcmp(name, builtins[i].name))
            return builtins[i].function;
    return NULL;
}
