// Stream capture.
#pragma once

#include <cuda.h>
#include <stdbool.h>

// Whether work given to the stream goes into a graph, to run later. Cheap while nothing is being captured.
bool stream_is_capturing(CUstream stream);
