// Instantiates, updates and launches graphs. A launch submits the nodes with only the graph's edges between
// them.
#include "cpu/driver/exec.h"

#include "check/ledger.h"
#include "cpu/driver/buffer.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/context.h"
#include "cpu/driver/entries.h"

#include <stdlib.h>

struct exec {
    struct graph *graph; // its own clone
    unsigned long long flags;
    struct operation *last_launch; // held: the next one follows it, in whichever stream
};

struct schedule {
    VECTOR(const struct work *) steps;
    bool has_cycle;
};

enum mark { UNSEEN, ENTERED, SCHEDULED };

static void schedule_graph(struct schedule *schedule, const struct graph *graph);

static void schedule_node(struct schedule *schedule, const struct node *node, enum mark *marks)
{
    schedule->has_cycle |= marks[node->index] == ENTERED;
    if (marks[node->index] != UNSEEN)
        return;
    marks[node->index] = ENTERED;
    for (size_t i = 0; i < node->follows.count; i++)
        schedule_node(schedule, graph_node(node->follows.items[i]), marks);
    marks[node->index] = SCHEDULED;
    if (node->work.kind == WORK_GRAPH)
        schedule_graph(schedule, node->work.child);
    else if (!node->is_disabled)
        VECTOR_PUSH(&schedule->steps, &node->work);
}

static void schedule_graph(struct schedule *schedule, const struct graph *graph)
{
    enum mark *marks = alloc_zeroed(graph->nodes.count + 1, sizeof *marks);
    for (size_t i = 0; i < graph->nodes.count; i++)
        schedule_node(schedule, graph->nodes.items[i], marks);
    free(marks);
}

static bool has_cycle(const struct graph *graph)
{
    struct schedule schedule = {0};
    schedule_graph(&schedule, graph);
    free(schedule.steps.items);
    return schedule.has_cycle;
}

static CUresult find(CUgraphExec handle, struct exec **exec)
{
    *exec = slot_object(handle, SLOT_EXEC);
    return state_require(*exec);
}

struct node *exec_node(CUgraphExec handle, CUgraphNode original)
{
    const struct exec *exec = slot_object(handle, SLOT_EXEC);
    return exec ? graph_clone_of(exec->graph, original) : NULL;
}

CUresult cpu_exec_create(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags)
{
    DRIVER_LOCKED;
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return state_unsupported("graphs that device code launches");
    struct graph *graph;
    CUresult status = context_check() ?: graph_find(graph_handle, &graph)
        ?: state_require(handle && !has_cycle(graph));
    if (status)
        return status;
    struct exec *exec = alloc_zeroed(1, sizeof *exec);
    *exec = (struct exec){graph_clone(graph), flags, NULL};
    *handle = slot_create(SLOT_EXEC, exec);
    return CUDA_SUCCESS;
}

CUresult cpu_exec_create_with_parameters(CUgraphExec *handle, CUgraph graph,
                                         CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult status = cpu_exec_create(handle, graph, parameters->flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
    parameters->hErrNode_out = NULL;
    parameters->result_out = status ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return status;
}

CUresult cpu_exec_destroy(CUgraphExec handle)
{
    DRIVER_LOCKED;
    struct exec *exec = slot_object(handle, SLOT_EXEC);
    if (!exec)
        return CUDA_ERROR_INVALID_VALUE;
    slot_destroy(handle);
    order_let_go(driver_order(), exec->last_launch);
    graph_destroy(exec->graph);
    free(exec);
    return CUDA_SUCCESS;
}

CUresult cpu_exec_flags(CUgraphExec handle, cuuint64_t *flags)
{
    DRIVER_LOCKED;
    struct exec *exec;
    return find(handle, &exec) ?: ANSWER(flags, exec->flags);
}

CUresult cpu_exec_upload(CUgraphExec handle, CUstream stream)
{
    DRIVER_LOCKED;
    struct exec *exec;
    return find(handle, &exec) ?: stream_submit_to(stream, &(struct work){.kind = WORK_NOTHING});
}

// What a graph allocates must have been freed before the graph runs again.
static CUresult check_allocations(const struct exec *exec, const struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct work *work = schedule->steps.items[i];
        if (work->kind == WORK_ALLOCATE && buffer_is_live(work->buffer) &&
            !(exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH))
            return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

struct replay {
    struct stream *stream;
    uint64_t number;
    CUresult status;
};

// After a failure, the nodes that are left only keep their order.
static struct work renew(struct replay *replay, const struct node *node)
{
    struct work work = node->work;
    if (work.kind == WORK_FREE && !buffer_is_live(work.buffer))
        replay->status = CUDA_ERROR_INVALID_VALUE;
    if (replay->status || node->is_disabled || work.kind == WORK_GRAPH)
        return (struct work){.kind = WORK_NOTHING};
    if (work.kind == WORK_LAUNCH) {
        work.launch.is_in_graph = true;
        work.launch.ledger_time = ledger_time();
    } else if (work.kind == WORK_ALLOCATE) {
        buffer_revive(work.buffer);
    } else if (work.kind == WORK_FREE) {
        buffer_retire(buffer_starting_at(work.buffer));
    }
    return work;
}

static struct operation *replay_graph(struct replay *replay, const struct graph *graph,
                                      struct operation *start);

// `submitted` holds the operations so far, by node.
static struct operation *replay_node(struct replay *replay, const struct node *node, struct operation *start,
                                     struct operation **submitted)
{
    if (submitted[node->index])
        return submitted[node->index];
    struct operations before = {0};
    for (size_t i = 0; i < node->follows.count; i++)
        VECTOR_PUSH(&before, replay_node(replay, graph_node(node->follows.items[i]), start, submitted));
    if (!before.count)
        VECTOR_PUSH(&before, start);
    struct work work = renew(replay, node);
    struct operation *operation = stream_add_node(replay->stream, &work, replay->number, &before);
    free(before.items);
    submitted[node->index] =
        node->work.kind == WORK_GRAPH ? replay_graph(replay, node->work.child, operation) : operation;
    return submitted[node->index];
}

// Takes over the hold on `start`, and returns a held operation that follows every node.
static struct operation *replay_graph(struct replay *replay, const struct graph *graph,
                                      struct operation *start)
{
    size_t count = graph->nodes.count;
    struct operations submitted = {alloc_zeroed(count + 1, sizeof(struct operation *)), count + 1, count + 1};
    submitted.items[count] = start;
    for (size_t i = 0; i < count; i++)
        replay_node(replay, graph->nodes.items[i], start, submitted.items);
    struct operation *end =
        stream_add_node(replay->stream, &(struct work){.kind = WORK_NOTHING}, replay->number, &submitted);
    for (size_t i = 0; i <= count; i++)
        order_let_go(driver_order(), submitted.items[i]);
    free(submitted.items);
    return end;
}

static CUresult launch(struct exec *exec, struct stream *stream)
{
    static const struct work nothing = {.kind = WORK_NOTHING};
    static uint64_t launches;
    struct replay replay = {stream, ++launches, CUDA_SUCCESS};
    struct operation *end =
        replay_graph(&replay, exec->graph, stream_append(stream, &nothing, &exec->last_launch, 1));
    order_let_go(driver_order(), exec->last_launch);
    exec->last_launch = stream_append(stream, &nothing, &end, 1);
    order_let_go(driver_order(), end);
    return replay.status;
}

CUresult cpu_exec_launch(CUgraphExec handle, CUstream stream_handle)
{
    DRIVER_LOCKED;
    struct exec *exec;
    struct stream *stream;
    CUresult status = find(handle, &exec) ?: stream_find(stream_handle, &stream) ?: capture_forbid(stream);
    if (status)
        return status;
    struct schedule schedule = {0};
    schedule_graph(&schedule, exec->graph);
    status = capture_forbid_legacy_use(stream) ?: check_allocations(exec, &schedule) ?: launch(exec, stream);
    free(schedule.steps.items);
    return status;
}

static bool has_same_edges(const struct node *old, const struct node *new)
{
    if (old->follows.count != new->follows.count)
        return false;
    for (size_t i = 0; i < old->follows.count; i++)
        if (graph_node(old->follows.items[i])->index != graph_node(new->follows.items[i])->index)
            return false;
    return true;
}

// Nodes correspond by the order of their creation.
static CUgraphExecUpdateResultInfo compare(const struct graph *old, const struct graph *new)
{
    CUgraphExecUpdateResultInfo verdict = {.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    if (old->nodes.count != new->nodes.count)
        verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; !verdict.result && i < new->nodes.count; i++) {
        const struct node *before = old->nodes.items[i], *after = new->nodes.items[i];
        if (!has_same_edges(before, after))
            verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        else if (before->work.kind != after->work.kind)
            verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        else if (after->work.kind == WORK_GRAPH)
            verdict.result = compare(before->work.child, after->work.child).result;
        verdict.errorNode = verdict.result ? after->handle : NULL;
    }
    return verdict;
}

CUresult cpu_exec_update(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo *verdict)
{
    DRIVER_LOCKED;
    struct exec *exec;
    struct graph *graph;
    CUresult status = find(handle, &exec) ?: graph_find(graph_handle, &graph)
        ?: ANSWER(verdict, compare(exec->graph, graph));
    if (status)
        return status;
    if (verdict->result)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    for (size_t i = 0; i < graph->nodes.count; i++)
        graph_set_work(exec->graph->nodes.items[i], &graph->nodes.items[i]->work);
    return CUDA_SUCCESS;
}

static CUresult find_switchable(CUgraphExec handle, CUgraphNode original, struct node **node)
{
    *node = exec_node(handle, original);
    enum work_kind kind = *node ? (*node)->work.kind : WORK_NOTHING;
    return state_require(kind == WORK_LAUNCH || kind == WORK_COPY || kind == WORK_FILL);
}

CUresult cpu_exec_set_enabled(CUgraphExec handle, CUgraphNode original, unsigned is_enabled)
{
    DRIVER_LOCKED;
    struct node *node;
    CUresult status = find_switchable(handle, original, &node);
    if (!status)
        node->is_disabled = !is_enabled;
    return status;
}

CUresult cpu_exec_get_enabled(CUgraphExec handle, CUgraphNode original, unsigned *is_enabled)
{
    DRIVER_LOCKED;
    struct node *node;
    return find_switchable(handle, original, &node) ?: ANSWER(is_enabled, !node->is_disabled);
}
