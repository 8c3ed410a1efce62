// The report as JSON. docs/usage.md describes the fields.
#pragma once

#include "report/report.h"

// The report as it stands, finished or not. The caller frees the text.
char *json_render_report(const struct report *report);
