// The explicit calls for each kind of node: add it, and read or change its work, in a graph or an instance.
#include "cpu/driver/buffer.h"
#include "cpu/driver/context.h"
#include "cpu/driver/entries.h"
#include "cpu/driver/exec.h"
#include "cpu/driver/launch.h"
#include "cpu/driver/transfer.h"

static const CUgraphNodeType node_types[] = {
    [WORK_NOTHING] = CU_GRAPH_NODE_TYPE_EMPTY,         [WORK_LAUNCH] = CU_GRAPH_NODE_TYPE_KERNEL,
    [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,           [WORK_FILL] = CU_GRAPH_NODE_TYPE_MEMSET,
    [WORK_CALLBACK] = CU_GRAPH_NODE_TYPE_HOST,         [WORK_RECORD_EVENT] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
    [WORK_WAIT_EVENT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT, [WORK_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
    [WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,         [WORK_GRAPH] = CU_GRAPH_NODE_TYPE_GRAPH,
};

static CUresult add(CUgraphNode *added, CUgraph handle, const CUgraphNode *follows, size_t count,
                    const struct work *work)
{
    struct graph *graph;
    return graph_find(handle, &graph) ?: graph_add(added, graph, follows, count, work);
}

static CUresult change(struct node *node, const struct work *work)
{
    if (!node || node->work.kind != work->kind)
        return CUDA_ERROR_INVALID_VALUE;
    graph_set_work(node, work);
    return CUDA_SUCCESS;
}

static CUresult find_work(CUgraphNode handle, enum work_kind kind, const struct work **work)
{
    const struct node *node = graph_node(handle);
    if (!node || node->work.kind != kind)
        return CUDA_ERROR_INVALID_VALUE;
    *work = &node->work;
    return CUDA_SUCCESS;
}

CUresult cpu_node_type(CUgraphNode handle, CUgraphNodeType *type)
{
    DRIVER_LOCKED;
    const struct node *node = graph_node(handle);
    return node ? ANSWER(type, node_types[node->work.kind]) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cpu_node_add_empty(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count)
{
    DRIVER_LOCKED;
    return add(added, graph, follows, count, &(struct work){.kind = WORK_NOTHING});
}

CUresult cpu_node_add_launch(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                             const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return launch_from_node(parameters, &work) ?: add(added, graph, follows, count, &work);
}

CUresult cpu_node_set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return launch_from_node(parameters, &work) ?: change(graph_node(node), &work);
}

CUresult cpu_node_set_exec_launch(CUgraphExec exec, CUgraphNode node,
                                  const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return launch_from_node(parameters, &work) ?: change(exec_node(exec, node), &work);
}

CUresult cpu_node_get_launch(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    const struct work *work;
    CUresult status = find_work(handle, WORK_LAUNCH, &work);
    if (status)
        return status;
    const struct launch *launch = &work->launch;
    struct node *node = graph_node(handle);
    node->arguments =
        alloc_resize(node->arguments, launch->kernel->parameter_count + 1, sizeof *node->arguments);
    for (size_t i = 0; i < launch->kernel->parameter_count; i++)
        node->arguments[i] = (void *)(launch->parameters + launch->kernel->parameters[i].offset_bytes);
    CUDA_KERNEL_NODE_PARAMS described = {work->function,
                                         launch->grid.x,
                                         launch->grid.y,
                                         launch->grid.z,
                                         launch->block.x,
                                         launch->block.y,
                                         launch->block.z,
                                         launch->dynamic_shared_bytes,
                                         .kernelParams = node->arguments};
    return ANSWER(parameters, described);
}

CUresult cpu_node_add_copy(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                           const CUDA_MEMCPY3D *parameters, CUcontext context)
{
    (void)context; // all contexts share one memory
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_3d(parameters, &work) ?: add(added, graph, follows, count, &work);
}

CUresult cpu_node_set_copy(CUgraphNode node, const CUDA_MEMCPY3D *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_3d(parameters, &work) ?: change(graph_node(node), &work);
}

CUresult cpu_node_set_exec_copy(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D *parameters,
                                CUcontext context)
{
    (void)context;
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_3d(parameters, &work) ?: change(exec_node(exec, node), &work);
}

CUresult cpu_node_add_fill(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                           const CUDA_MEMSET_NODE_PARAMS *parameters, CUcontext context)
{
    (void)context;
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_fill(parameters, &work) ?: add(added, graph, follows, count, &work);
}

CUresult cpu_node_set_fill(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_fill(parameters, &work) ?: change(graph_node(node), &work);
}

CUresult cpu_node_set_exec_fill(CUgraphExec exec, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *parameters,
                                CUcontext context)
{
    (void)context;
    DRIVER_LOCKED;
    struct work work;
    return transfer_from_fill(parameters, &work) ?: change(exec_node(exec, node), &work);
}

static CUresult describe_callback(const CUDA_HOST_NODE_PARAMS *parameters, struct work *work)
{
    if (!parameters || !parameters->fn)
        return CUDA_ERROR_INVALID_VALUE;
    *work =
        (struct work){WORK_CALLBACK, .callback = {.function = parameters->fn, .data = parameters->userData}};
    return CUDA_SUCCESS;
}

CUresult cpu_node_add_callback(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                               const CUDA_HOST_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return describe_callback(parameters, &work) ?: add(added, graph, follows, count, &work);
}

CUresult cpu_node_set_callback(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return describe_callback(parameters, &work) ?: change(graph_node(node), &work);
}

CUresult cpu_node_set_exec_callback(CUgraphExec exec, CUgraphNode node,
                                    const CUDA_HOST_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work;
    return describe_callback(parameters, &work) ?: change(exec_node(exec, node), &work);
}

CUresult cpu_node_add_child(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                            CUgraph child)
{
    DRIVER_LOCKED;
    struct work work = {.kind = WORK_GRAPH};
    return graph_find(child, &work.child) ?: add(added, graph, follows, count, &work);
}

CUresult cpu_node_get_child(CUgraphNode node, CUgraph *child)
{
    DRIVER_LOCKED;
    const struct work *work;
    return find_work(node, WORK_GRAPH, &work) ?: ANSWER(child, work->child->handle);
}

CUresult cpu_node_add_record(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                             CUevent event)
{
    DRIVER_LOCKED;
    return state_require(slot_object(event, SLOT_EVENT))
               ?: add(added, graph, follows, count, &(struct work){WORK_RECORD_EVENT, .event = event});
}

CUresult cpu_node_add_wait(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                           CUevent event)
{
    DRIVER_LOCKED;
    return state_require(slot_object(event, SLOT_EVENT))
               ?: add(added, graph, follows, count, &(struct work){WORK_WAIT_EVENT, .event = event});
}

CUresult cpu_node_add_allocation(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                                 CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    DRIVER_LOCKED;
    struct work work = {.kind = WORK_ALLOCATE};
    CUresult status = context_check() ?: state_require(parameters)
        ?: buffer_reserve(parameters->bytesize, &work.buffer);
    if (status)
        return status;
    status = add(added, graph, follows, count, &work);
    buffer_let_go(work.buffer);
    parameters->dptr = status ? 0 : work.buffer;
    return status;
}

CUresult cpu_node_add_free(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows, size_t count,
                           CUdeviceptr start)
{
    DRIVER_LOCKED;
    const struct buffer *buffer = buffer_starting_at(start);
    return state_require(buffer && buffer->is_of_graph)
               ?: add(added, graph, follows, count, &(struct work){WORK_FREE, .buffer = start});
}

CUresult cpu_node_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *follows,
                      const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *node)
{
    (void)edges; // they can only loosen the order
    if (!node)
        return CUDA_ERROR_INVALID_VALUE;
    // Each member of the union begins as the older struct for its kind does.
    void *parameters = &node->kernel;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return cpu_node_add_empty(added, graph, follows, count);
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return cpu_node_add_launch(added, graph, follows, count, parameters);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return cpu_node_add_copy(added, graph, follows, count, &node->memcpy.copyParams, NULL);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return cpu_node_add_fill(added, graph, follows, count, parameters, NULL);
    case CU_GRAPH_NODE_TYPE_HOST:
        return cpu_node_add_callback(added, graph, follows, count, parameters);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return cpu_node_add_child(added, graph, follows, count, node->graph.graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cpu_node_add_record(added, graph, follows, count, node->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cpu_node_add_wait(added, graph, follows, count, node->eventWait.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return cpu_node_add_allocation(added, graph, follows, count, parameters);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return cpu_node_add_free(added, graph, follows, count, node->free.dptr);
    default:
        return state_unsupported("conditional, semaphore and batched nodes");
    }
}
