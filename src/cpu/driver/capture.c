// Captures in progress, their modes, and the calls that break them.
#include "cpu/driver/capture.h"

#include "cpu/driver/entries.h"

#include <stdlib.h>

struct capture {
    uint64_t id;
    struct graph *graph;
    bool owns_graph, is_invalidated;
    CUstreamCaptureMode mode;
    pthread_t thread;
    VECTOR(struct stream *) streams; // the first began it
    struct capture *next;
};

static struct capture *captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult invalidate(struct capture *capture, CUresult status)
{
    capture->is_invalidated = true;
    return status;
}

static CUresult check_valid(const struct capture *capture)
{
    return capture->is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static struct capture *capture_numbered(uint64_t id)
{
    struct capture *capture = captures;
    while (capture && capture->id != id)
        capture = capture->next;
    return capture;
}

static void join(struct capture *capture, struct stream *stream)
{
    VECTOR_PUSH(&capture->streams, stream);
    stream->capture = capture;
    stream->frontier.count = 0;
}

static void finish(struct capture *capture, bool keeps_graph)
{
    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    for (size_t i = 0; i < capture->streams.count; i++)
        capture->streams.items[i]->capture = NULL;
    capture->graph->is_being_captured = false;
    if (capture->owns_graph && !keeps_graph)
        graph_destroy(capture->graph);
    free(capture->streams.items);
    free(capture);
}

void capture_leave(struct stream *stream)
{
    struct capture *capture = stream->capture;
    if (!capture)
        return;
    if (capture->streams.items[0] == stream) {
        finish(capture, false);
        return;
    }
    size_t index = 1;
    while (capture->streams.items[index] != stream)
        index++;
    capture->streams.items[index] = capture->streams.items[--capture->streams.count];
}

CUresult capture_add(struct stream *stream, const struct work *work)
{
    CUgraphNode node;
    CUresult status =
        check_valid(stream->capture)
            ?: graph_add(&node, stream->capture->graph, stream->frontier.items, stream->frontier.count, work);
    if (status)
        return status;
    stream->frontier.count = 0;
    VECTOR_PUSH(&stream->frontier, node);
    return CUDA_SUCCESS;
}

CUresult capture_record_event(const struct stream *stream, struct event *event)
{
    event->stream_id = 0;
    event->capture_id = stream->capture->id;
    event->frontier.count = 0;
    node_list_merge(&event->frontier, stream->frontier.items, stream->frontier.count);
    return check_valid(stream->capture);
}

CUresult capture_wait_event(struct stream *stream, const struct event *event)
{
    if (!event->capture_id)
        return event->stream_id ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                                : CUDA_SUCCESS;
    struct capture *capture = capture_numbered(event->capture_id);
    if (!capture)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream_is_legacy(stream))
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return invalidate(capture, invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (!stream->capture)
        join(capture, stream);
    node_list_merge(&stream->frontier, event->frontier.items, event->frontier.count);
    return check_valid(capture);
}

CUresult capture_forbid(const struct stream *stream)
{
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

CUresult capture_forbid_event(const struct event *event)
{
    if (!event->capture_id)
        return CUDA_SUCCESS;
    struct capture *capture = capture_numbered(event->capture_id);
    return capture ? invalidate(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

CUresult capture_forbid_in_context(const struct context *context)
{
    CUresult status = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (capture->streams.items[0]->context == context)
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return status;
}

static bool would_wait_for(const struct stream *stream, const struct capture *capture)
{
    for (size_t i = 0; stream_is_legacy(stream) && i < capture->streams.count; i++)
        if (capture->streams.items[i]->context == stream->context &&
            stream_is_blocking(capture->streams.items[i]))
            return true;
    return false;
}

CUresult capture_forbid_legacy_use(const struct stream *stream)
{
    CUresult status = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (would_wait_for(stream, capture))
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return status;
}

static bool restricts_this_thread(const struct capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult capture_forbid_unsafe_call(void)
{
    CUresult status = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (restricts_this_thread(capture))
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return status;
}

// Without a graph, it captures into a new one.
static CUresult begin(CUstream handle, struct graph *graph, const CUgraphNode *frontier, size_t count,
                      CUstreamCaptureMode mode)
{
    static uint64_t last_id;
    struct stream *stream;
    CUresult status = state_require(mode <= CU_STREAM_CAPTURE_MODE_RELAXED) ?: stream_find(handle, &stream);
    if (status)
        return status;
    if (stream_is_legacy(stream))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture || (graph && graph->is_being_captured))
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = alloc_zeroed(1, sizeof *capture);
    *capture = (struct capture){.id = ++last_id,
                                .graph = graph ?: graph_create(),
                                .owns_graph = !graph,
                                .mode = mode,
                                .thread = pthread_self(),
                                .next = captures};
    capture->graph->is_being_captured = true;
    captures = capture;
    join(capture, stream);
    node_list_merge(&stream->frontier, frontier, count);
    return CUDA_SUCCESS;
}

CUresult cpu_capture_begin(CUstream stream, CUstreamCaptureMode mode)
{
    DRIVER_LOCKED;
    return begin(stream, NULL, NULL, 0, mode);
}

CUresult cpu_capture_begin_in_graph(CUstream stream, CUgraph handle, const CUgraphNode *frontier,
                                    const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode)
{
    (void)edges; // they can only loosen the order
    DRIVER_LOCKED;
    struct graph *graph;
    return graph_find(handle, &graph) ?: graph_check_members(graph, frontier, count)
               ?: begin(stream, graph, frontier, count, mode);
}

// Whether the first stream has come to follow all that the others did.
static bool is_joined(const struct capture *capture)
{
    bool *is_followed = graph_ancestors(capture->graph, &capture->streams.items[0]->frontier);
    bool joined = true;
    for (size_t i = 1; i < capture->streams.count; i++) {
        const struct node_list *frontier = &capture->streams.items[i]->frontier;
        for (size_t j = 0; j < frontier->count; j++)
            joined &= is_followed[graph_node(frontier->items[j])->index];
    }
    free(is_followed);
    return joined;
}

static CUresult judge_end(const struct capture *capture)
{
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(capture->thread, pthread_self()))
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    return check_valid(capture) ?: state_check(is_joined(capture), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

CUresult cpu_capture_end(CUstream handle, CUgraph *graph)
{
    DRIVER_LOCKED;
    struct stream *stream;
    CUresult status = stream_find(handle, &stream) ?: state_check(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    if (status)
        return status;
    struct capture *capture = stream->capture;
    if (capture->streams.items[0] != stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    status = judge_end(capture);
    if (graph)
        *graph = status ? NULL : capture->graph->handle;
    finish(capture, !status && graph);
    return status;
}

CUresult cpu_capture_info(CUstream handle, CUstreamCaptureStatus *state, cuuint64_t *id, CUgraph *graph,
                          const CUgraphNode **frontier, const CUgraphEdgeData **edges, size_t *count)
{
    DRIVER_LOCKED;
    struct stream *stream;
    CUresult status = stream_find(handle, &stream) ?: ANSWER(state, CU_STREAM_CAPTURE_STATUS_NONE);
    if (status)
        return status;
    for (const struct capture *other = captures; other; other = other->next)
        if (would_wait_for(stream, other))
            return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    const struct capture *capture = stream->capture;
    if (!capture)
        return CUDA_SUCCESS;
    *state = capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph->handle;
    if (frontier)
        *frontier = stream->frontier.items;
    if (edges)
        *edges = NULL; // every edge is a plain one
    if (count)
        *count = stream->frontier.count;
    return CUDA_SUCCESS;
}

CUresult cpu_capture_state(CUstream stream, CUstreamCaptureStatus *state)
{
    return cpu_capture_info(stream, state, NULL, NULL, NULL, NULL, NULL);
}

CUresult cpu_capture_update_frontier(CUstream handle, CUgraphNode *nodes, const CUgraphEdgeData *edges,
                                     size_t count, unsigned flags)
{
    (void)edges;
    DRIVER_LOCKED;
    struct stream *stream;
    CUresult status = stream_find(handle, &stream) ?: state_check(stream->capture, CUDA_ERROR_ILLEGAL_STATE)
        ?: graph_check_members(stream->capture->graph, nodes, count);
    if (status)
        return status;
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        stream->frontier.count = 0;
    node_list_merge(&stream->frontier, nodes, count);
    return CUDA_SUCCESS;
}

CUresult cpu_capture_exchange_mode(CUstreamCaptureMode *mode)
{
    if (!mode || *mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
