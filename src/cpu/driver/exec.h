// Instantiated graphs.
#pragma once

#include "cpu/driver/graph.h"

// The instance's copy of a node of the graph that it was made from, or NULL.
struct node *exec_node(CUgraphExec handle, CUgraphNode original);
