// The last lines of the text report: how the program ended, what was found, and what was checked.
#pragma once

#include "report/report.h"

void summary_print(struct report *report);
// "SIGSEGV".
const char *summary_signal_name(struct arena *arena, int signal_number);
