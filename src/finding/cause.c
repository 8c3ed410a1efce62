#include "finding/cause.h"

#include <stddef.h>

static const struct {
    const char *kind;
    enum disposition disposition;
} causes[] = {
#define X(cause, kind, disposition) [cause] = {kind, disposition},
    CAUSES(X)
#undef X
};

const char *cause_kind(enum cause cause)
{
    return causes[cause].kind;
}

enum disposition cause_disposition(enum cause cause)
{
    return causes[cause].disposition;
}
