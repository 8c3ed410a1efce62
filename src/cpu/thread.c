#include "cpu/thread.h"

#include <pthread.h>
#include <signal.h>

bool thread_start(void *(*serve)(void *), void *argument, bool takes_faults)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    if (takes_faults) {
        sigdelset(&blocked, SIGSEGV);
        sigdelset(&blocked, SIGBUS);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    bool has_started = !pthread_create(&thread, NULL, serve, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (has_started) {
        pthread_setname_np(thread, OWN_THREAD_NAME);
        pthread_detach(thread);
    }
    return has_started;
}
