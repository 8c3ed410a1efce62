#include "gpu/capture.h"

#include <stdatomic.h>

static atomic_int capture_count;

bool capture_is_anywhere(void)
{
    return capture_count > 0;
}

static bool is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    hardware.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool capture_has(CUstream stream)
{
    return capture_is_anywhere() && is_capturing(stream);
}

static CUresult count_begun(CUresult status)
{
    capture_count += !status;
    return status;
}

static CUresult begin(CUstream stream, CUstreamCaptureMode mode)
{
    return count_begun(hardware.cuStreamBeginCapture(stream, mode));
}

static CUresult begin_in_graph(CUstream stream, CUgraph graph, const CUgraphNode *dependencies,
                               const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode)
{
    return count_begun(hardware.cuStreamBeginCaptureToGraph(stream, graph, dependencies, edges, count, mode));
}

// A capture that was invalidated ends too, though the call fails.
static CUresult end(CUstream stream, CUgraph *graph)
{
    bool was_capturing = capture_has(stream);
    CUresult status = hardware.cuStreamEndCapture(stream, graph);
    capture_count -= was_capturing && !is_capturing(stream);
    return status;
}

const struct override capture_overrides[] = {
    OVERRIDE(cuStreamBeginCapture, begin),
    OVERRIDE(cuStreamBeginCaptureToGraph, begin_in_graph),
    OVERRIDE(cuStreamEndCapture, end),
    {0},
};
