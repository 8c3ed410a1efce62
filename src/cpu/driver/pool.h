// Memory pools. They only keep accounts: memory is not reused, so that stale pointers stay recognisable.
#pragma once

#include <cuda.h>
#include <stdint.h>

struct pool;

CUmemoryPool pool_handle(const struct pool *pool);
void pool_take_back(struct pool *pool, uint64_t bytes);
