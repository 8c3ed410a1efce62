// Graphs: records of work, and the edges between them.
#pragma once

#include "base/vector.h"
#include "cpu/driver/work.h"

struct node_list {
    CUgraphNode *items;
    size_t count, capacity;
};

struct node {
    CUgraphNode handle, original; // the second in a clone
    struct graph *graph;
    size_t index;
    struct work work;
    struct node_list follows;
    bool is_disabled;
    void **arguments; // the answer to the last query of a launch's parameters
};

struct graph {
    CUgraph handle;
    bool is_child, is_being_captured;
    VECTOR(struct node *) nodes; // in the order of their creation
};

// Adds the nodes that the list lacks.
void node_list_merge(struct node_list *list, const CUgraphNode *nodes, size_t count);

struct graph *graph_create(void);
struct graph *graph_clone(const struct graph *graph);
void graph_destroy(struct graph *graph);
CUresult graph_find(CUgraph handle, struct graph **graph);
// NULL for a bad handle.
struct node *graph_node(CUgraphNode handle);
// The node that was cloned from `original`, or NULL.
struct node *graph_clone_of(const struct graph *clone, CUgraphNode original);
CUresult graph_check_members(const struct graph *graph, const CUgraphNode *nodes, size_t count);

CUresult graph_add(CUgraphNode *added, struct graph *graph, const CUgraphNode *follows, size_t count,
                   const struct work *work);
void graph_set_work(struct node *node, const struct work *work);
// By node index: whether it is, or comes before, one of `nodes`. The caller frees the array.
bool *graph_ancestors(const struct graph *graph, const struct node_list *nodes);
