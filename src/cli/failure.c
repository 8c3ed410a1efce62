#include "cli/failure.h"

#include <errno.h>
#include <string.h>

bool failure_set(struct failure *failure, int status, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    failure->message = arena_vformat(&failure->arena, format, arguments);
    va_end(arguments);
    failure->status = status;
    failure->remedy = remedy;
    return false;
}

bool failure_from_errno(struct failure *failure, const char *action)
{
    return failure_set(failure, STATUS_CUWHY_FAILED, NULL, "cannot %s: %s", action, strerror(errno));
}
