// Explains a crash in host code that followed a device pointer.
#pragma once

// The program's own handler still runs, and without one the program dies as it would have.
void segfault_watch(void);
