// The shape of graphs: nodes, edges, clones and the queries about them.
#include "cpu/driver/graph.h"

#include "check/call.h"
#include "check/stack.h"
#include "cpu/driver/entries.h"
#include "cpu/driver/state.h"

#include <stdlib.h>
#include <string.h>

static size_t position(const struct node_list *list, CUgraphNode node)
{
    size_t index = 0;
    while (index < list->count && list->items[index] != node)
        index++;
    return index;
}

static bool holds(const struct node_list *list, CUgraphNode node)
{
    return position(list, node) < list->count;
}

static void drop(struct node_list *list, CUgraphNode node)
{
    size_t index = position(list, node);
    if (index < list->count)
        memmove(&list->items[index], &list->items[index + 1], (--list->count - index) * sizeof *list->items);
}

void node_list_merge(struct node_list *list, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!holds(list, nodes[i]))
            VECTOR_PUSH(list, nodes[i]);
}

struct graph *graph_create(void)
{
    struct graph *graph = alloc_zeroed(1, sizeof *graph);
    graph->handle = slot_create(SLOT_GRAPH, graph);
    return graph;
}

static struct node *add_node(struct graph *graph, const struct work *work)
{
    struct node *node = alloc_zeroed(1, sizeof *node);
    *node = (struct node){.handle = slot_create(SLOT_NODE, node),
                          .graph = graph,
                          .index = graph->nodes.count,
                          .work = work_keep(work)};
    VECTOR_PUSH(&graph->nodes, node);
    return node;
}

static void destroy_node(struct node *node)
{
    slot_destroy(node->handle);
    work_release(&node->work);
    free(node->follows.items);
    free(node->arguments);
    free(node);
}

struct graph *graph_clone(const struct graph *graph)
{
    struct graph *clone = graph_create();
    for (size_t i = 0; i < graph->nodes.count; i++)
        add_node(clone, &graph->nodes.items[i]->work)->original = graph->nodes.items[i]->handle;
    for (size_t i = 0; i < clone->nodes.count; i++) {
        const struct node_list *follows = &graph->nodes.items[i]->follows;
        for (size_t j = 0; j < follows->count; j++)
            VECTOR_PUSH(&clone->nodes.items[i]->follows,
                        clone->nodes.items[graph_node(follows->items[j])->index]->handle);
    }
    return clone;
}

void graph_destroy(struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        destroy_node(graph->nodes.items[i]);
    slot_destroy(graph->handle);
    free(graph->nodes.items);
    free(graph);
}

CUresult graph_find(CUgraph handle, struct graph **graph)
{
    *graph = slot_object(handle, SLOT_GRAPH);
    return state_require(*graph);
}

struct node *graph_node(CUgraphNode handle)
{
    return slot_object(handle, SLOT_NODE);
}

struct node *graph_clone_of(const struct graph *clone, CUgraphNode original)
{
    for (size_t i = 0; original && i < clone->nodes.count; i++)
        if (clone->nodes.items[i]->original == original)
            return clone->nodes.items[i];
    return NULL;
}

CUresult graph_check_members(const struct graph *graph, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct node *node = nodes ? graph_node(nodes[i]) : NULL;
        if (!node || node->graph != graph)
            return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

// A replay is judged long after this call, and its findings point here.
static struct work signed_by_call(const struct work *work)
{
    struct work described = *work;
    described.call = call_name();
    described.stack = stack_capture();
    return described;
}

CUresult graph_add(CUgraphNode *added, struct graph *graph, const CUgraphNode *follows, size_t count,
                   const struct work *work)
{
    CUresult status = state_require(added) ?: graph_check_members(graph, follows, count);
    if (status)
        return status;
    struct work described = signed_by_call(work);
    struct node *node = add_node(graph, &described);
    node_list_merge(&node->follows, follows, count);
    *added = node->handle;
    return CUDA_SUCCESS;
}

void graph_set_work(struct node *node, const struct work *work)
{
    struct work described = work->stack ? *work : signed_by_call(work), previous = node->work;
    node->work = work_keep(&described);
    work_release(&previous);
}

bool *graph_ancestors(const struct graph *graph, const struct node_list *nodes)
{
    bool *is_ancestor = alloc_zeroed(graph->nodes.count + 1, sizeof *is_ancestor);
    struct node_list pending = {0};
    node_list_merge(&pending, nodes->items, nodes->count);
    while (pending.count) {
        const struct node *node = graph_node(pending.items[--pending.count]);
        for (size_t i = 0; !is_ancestor[node->index] && i < node->follows.count; i++)
            VECTOR_PUSH(&pending, node->follows.items[i]);
        is_ancestor[node->index] = true;
    }
    free(pending.items);
    return is_ancestor;
}

CUresult cpu_graph_create(CUgraph *handle, unsigned flags)
{
    DRIVER_LOCKED;
    return state_require(!flags) ?: ANSWER(handle, graph_create()->handle);
}

CUresult cpu_graph_clone(CUgraph *clone, CUgraph handle)
{
    DRIVER_LOCKED;
    struct graph *graph;
    return graph_find(handle, &graph) ?: ANSWER(clone, graph_clone(graph)->handle);
}

CUresult cpu_graph_find_in_clone(CUgraphNode *found, CUgraphNode original, CUgraph handle)
{
    DRIVER_LOCKED;
    const struct graph *clone = slot_object(handle, SLOT_GRAPH);
    const struct node *node = clone ? graph_clone_of(clone, original) : NULL;
    return node ? ANSWER(found, node->handle) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cpu_graph_destroy(CUgraph handle)
{
    DRIVER_LOCKED;
    struct graph *graph = slot_object(handle, SLOT_GRAPH);
    if (!graph || graph->is_child || graph->is_being_captured)
        return CUDA_ERROR_INVALID_VALUE;
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult cpu_graph_destroy_node(CUgraphNode handle)
{
    DRIVER_LOCKED;
    struct node *node = graph_node(handle);
    if (!node || node->graph->is_being_captured)
        return CUDA_ERROR_INVALID_VALUE;
    struct graph *graph = node->graph;
    size_t kept = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *other = graph->nodes.items[i];
        drop(&other->follows, handle);
        if (other != node) {
            other->index = kept;
            graph->nodes.items[kept++] = other;
        }
    }
    graph->nodes.count = kept;
    destroy_node(node);
    return CUDA_SUCCESS;
}

// Edge data can only loosen the order, so a plain edge serves for each.
static CUresult change_edges(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to, size_t count,
                             bool adds)
{
    struct graph *graph;
    CUresult status = graph_find(handle, &graph) ?: graph_check_members(graph, from, count)
        ?: graph_check_members(graph, to, count);
    for (size_t i = 0; !status && i < count; i++) {
        struct node_list *follows = &graph_node(to[i])->follows;
        if (from[i] == to[i] || holds(follows, from[i]) == adds)
            return CUDA_ERROR_INVALID_VALUE;
        if (adds)
            VECTOR_PUSH(follows, from[i]);
        else
            drop(follows, from[i]);
    }
    return status;
}

CUresult cpu_graph_add_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                             const CUgraphEdgeData *edges, size_t count)
{
    (void)edges;
    DRIVER_LOCKED;
    return change_edges(graph, from, to, count, true);
}

CUresult cpu_graph_remove_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *edges, size_t count)
{
    (void)edges;
    DRIVER_LOCKED;
    return change_edges(graph, from, to, count, false);
}

// Answers as all queries for lists do: without an array, only with the count. Consumes the list.
static CUresult answer_list(struct node_list found, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count)
{
    for (size_t i = 0; count && nodes && i < *count; i++) {
        nodes[i] = i < found.count ? found.items[i] : NULL;
        if (edges)
            edges[i] = (CUgraphEdgeData){0};
    }
    free(found.items);
    return ANSWER(count, nodes ? min_u64(*count, found.count) : found.count);
}

static CUresult list_nodes(CUgraph handle, bool only_roots, CUgraphNode *nodes, size_t *count)
{
    const struct graph *graph = slot_object(handle, SLOT_GRAPH);
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    struct node_list found = {0};
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!only_roots || !graph->nodes.items[i]->follows.count)
            VECTOR_PUSH(&found, graph->nodes.items[i]->handle);
    return answer_list(found, nodes, NULL, count);
}

CUresult cpu_graph_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    DRIVER_LOCKED;
    return list_nodes(graph, false, nodes, count);
}

CUresult cpu_graph_roots(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    DRIVER_LOCKED;
    return list_nodes(graph, true, nodes, count);
}

CUresult cpu_graph_edges(CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *edges,
                         size_t *count)
{
    DRIVER_LOCKED;
    const struct graph *graph = slot_object(handle, SLOT_GRAPH);
    if (!graph || !count || !from != !to)
        return CUDA_ERROR_INVALID_VALUE;
    struct node_list sources = {0}, targets = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->follows.count; j++) {
            VECTOR_PUSH(&sources, node->follows.items[j]);
            VECTOR_PUSH(&targets, node->handle);
        }
    }
    answer_list(sources, from, NULL, &(size_t){*count});
    return answer_list(targets, to, edges, count);
}

CUresult cpu_graph_predecessors(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count)
{
    DRIVER_LOCKED;
    const struct node *node = graph_node(handle);
    if (!node)
        return CUDA_ERROR_INVALID_VALUE;
    struct node_list found = {0};
    node_list_merge(&found, node->follows.items, node->follows.count);
    return answer_list(found, nodes, edges, count);
}

CUresult cpu_graph_successors(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count)
{
    DRIVER_LOCKED;
    const struct node *node = graph_node(handle);
    if (!node)
        return CUDA_ERROR_INVALID_VALUE;
    struct node_list found = {0};
    for (size_t i = 0; i < node->graph->nodes.count; i++)
        if (holds(&node->graph->nodes.items[i]->follows, handle))
            VECTOR_PUSH(&found, node->graph->nodes.items[i]->handle);
    return answer_list(found, nodes, edges, count);
}
