// The rules for giving memory back, and for never doing so.
#pragma once

#include "check/ledger.h"

#include <cuda.h>

enum releaser { RELEASER_FREE, RELEASER_FREE_ASYNC, RELEASER_FREE_HOST, RELEASER_UNREGISTER };

// Reports a free that hardware is sure to refuse, and returns its status. Otherwise `object` is what will
// be freed, or has the kind OBJECT_NONE if the ledger cannot tell.
CUresult release_check(enum releaser releaser, device_address address, struct allocation *object);
// The device has answered the free with `status`: records it, or explains its refusal.
void release_conclude(device_address address, const struct allocation *object, CUresult status);
// One finding for each place that allocated device memory which is still live.
void release_report_leaks(void);
