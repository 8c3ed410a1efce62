#include "guest/segfault.h"

#include "check/channel.h"
#include "check/ledger.h"
#include "check/lock.h"
#include "check/stack.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

enum { DEVICE_REACH_BYTES = 1 << 20, PAGE_FAULT_WAS_WRITE = 2 };

static struct sigaction program_action;

static bool find_device_object(device_address address, struct allocation *object)
{
    if (!ledger_find(address, DEVICE_REACH_BYTES, object))
        return false;
    // The host may use managed and pinned memory for as long as it lives.
    if (object->kind == OBJECT_MANAGED || ledger_is_host_memory(object))
        return object->is_freed && address - object->start < object->bytes;
    return true;
}

// It allocates, which is safe here: the fault is synchronous, and malloc does not follow device pointers
// while it holds a lock.
static void explain(device_address address, const ucontext_t *context)
{
    static struct finding finding; // too large for an alternate signal stack
    static atomic_flag is_in_use = ATOMIC_FLAG_INIT;
    struct allocation object;
    if (lock_is_mine() || !find_device_object(address, &object))
        return;
    while (atomic_flag_test_and_set(&is_in_use))
        continue;
    bool is_write = context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WAS_WRITE;
    finding.cause = CAUSE_HOST_FOLLOWS_DEVICE_POINTER;
    finding.access = (struct access_facts){.kind = is_write ? ACCESS_WRITE : ACCESS_READ,
                                           .address = address,
                                           .lowest = address,
                                           .highest = address};
    finding.call.stack = *stack_capture_interrupted();
    ledger_describe(&object, &finding.object);
    channel_send(&finding);
    atomic_flag_clear(&is_in_use);
}

static void handle(int number, siginfo_t *details, void *context)
{
    int saved_errno = errno;
    bool is_fault = details->si_code > 0; // as opposed to a kill
    if (is_fault)
        explain((uintptr_t)details->si_addr, context);
    errno = saved_errno;

    if (program_action.sa_handler == SIG_DFL || program_action.sa_handler == SIG_IGN) {
        // On return the instruction faults again, this time with no handler.
        sigaction(number, &program_action, NULL);
        if (!is_fault)
            raise(number);
    } else if (program_action.sa_flags & SA_SIGINFO) {
        program_action.sa_sigaction(number, details, context);
    } else {
        program_action.sa_handler(number);
    }
}

void segfault_watch(void)
{
    sigaction(SIGSEGV, NULL, &program_action);
    struct sigaction action = program_action; // its mask and flags apply to its handler as before
    action.sa_sigaction = handle;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGSEGV, &action, NULL);
}
