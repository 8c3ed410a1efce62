// The source line behind an access to global memory, and how it uses that.
#pragma once

#include "check/patch.h"
#include "cpu/touch.h"

struct known_line {
    enum usage usage;
    struct source_line *line;
};

// One record for all the instructions of a line that use memory alike. It stays valid. From any worker.
const struct known_line *line_of(const struct warp *warp, const struct touch *touch);
