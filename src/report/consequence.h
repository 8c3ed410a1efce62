// Recognises a finding that only follows from an earlier one in the same process. The guest
// itself recognises the calls that return an earlier error.
#pragma once

#include "report/report.h"

// The entry that the finding follows from, or NULL for a finding in its own right.
struct entry *consequence_find_cause(const struct report *report, const struct finding *finding);
// The latest allocation that failed and was not retried with success, or NULL.
const struct explanation *consequence_find_failed_allocation(const struct report *report,
                                                             const struct finding *finding);
