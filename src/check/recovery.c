#include "check/recovery.h"

#include "base/vector.h"
#include "check/call.h"
#include "check/channel.h"
#include "check/lock.h"

#include <string.h>

struct failure {
    uint32_t number;
    const char *what;
    const struct host_stack *site;
};

static VECTOR(struct failure) failures;
static atomic_bool has_failures;

void recovery_await(uint32_t number, const char *what, const struct host_stack *site)
{
    lock_take();
    bool is_known = false;
    for (size_t i = 0; i < failures.count; i++)
        is_known |= failures.items[i].number == number;
    if (!is_known)
        VECTOR_PUSH(&failures, (struct failure){number, what, site});
    has_failures = true;
    lock_release();
}

static bool is_awaited(const char *what)
{
    bool is_found = false;
    lock_take();
    for (size_t i = 0; i < failures.count && !is_found; i++)
        is_found = !strcmp(failures.items[i].what, what);
    lock_release();
    return is_found;
}

// The number of a failure that this success makes good, or 0.
static uint32_t take_recovered(const char *what, const struct host_stack *site)
{
    uint32_t number = 0;
    lock_take();
    for (size_t i = 0; i < failures.count && !number; i++) {
        struct failure *failure = &failures.items[i];
        if (!strcmp(failure->what, what) && (!failure->site || failure->site == site)) {
            number = failure->number;
            *failure = failures.items[--failures.count];
        }
    }
    has_failures = failures.count > 0;
    lock_release();
    return number;
}

static void send_recoveries(const char *what)
{
    const struct host_stack *site = call_stack();
    for (uint32_t number; (number = take_recovered(what, site));)
        channel_send(&(struct finding){.cause = CAUSE_RECOVERED, .refers_to = number});
}

void recovery_note_success(const char *what)
{
    if (has_failures && is_awaited(what))
        send_recoveries(what);
}
