// Turns the guest's evidence into words. Results live in the arena, and point at the finding.
#pragma once

#include "finding/run.h"
#include "report/explanation.h"

struct explainer {
    struct arena *arena;
    struct symbolizer *symbolizer;
    const struct run *run;
};

// `failed_allocation` is an earlier finding that may be why a pointer is null, or NULL.
struct explanation explain_finding(const struct explainer *explainer, const struct finding *finding,
                                   const struct explanation *failed_allocation);
// A note for `cause` about a later finding that only follows from it.
struct note explain_consequence(const struct explainer *explainer, const struct finding *finding,
                                const struct explanation *cause);
struct unchecked explain_unchecked(const struct explainer *explainer, const struct finding *finding);
