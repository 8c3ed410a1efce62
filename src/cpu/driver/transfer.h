// Copies and fills, as records of work: describing them, judging their memory, and moving the bytes.
#pragma once

#include "cpu/driver/work.h"

// Each of these fills in `work`, and fails if its memory does not exist.
CUresult transfer_from_3d(const CUDA_MEMCPY3D *copy, struct work *work);
CUresult transfer_from_fill(const CUDA_MEMSET_NODE_PARAMS *fill, struct work *work);

// Whether a copy involves memory that the device does not know.
bool transfer_is_pageable(const struct work *work);
bool transfer_is_host_mapped(uint64_t address, uint64_t bytes);
CUresult transfer_run(const struct work *work);
