// The queue behind host callbacks, and its thread.
#include "cpu/driver/queue.h"

#include "cpu/driver/state.h"
#include "cpu/engine.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_PATIENCE_SECONDS = 2 };

struct queued {
    struct work work;
    struct context *context;
    struct queued *next;
};

static struct queued *first, **end = &first;
static queue_ticket submitted, finished;
static pthread_cond_t has_grown = PTHREAD_COND_INITIALIZER, has_shrunk = PTHREAD_COND_INITIALIZER;
static pid_t serving_process;

static void *serve(void *unused)
{
    DRIVER_LOCKED;
    for (;;) {
        while (!first)
            pthread_cond_wait(&has_grown, &cpu_driver.lock);
        struct queued *queued = first;
        work_run(&queued->work, queued->context);
        first = queued->next;
        if (!first)
            end = &first;
        work_release(&queued->work);
        free(queued);
        finished++;
        pthread_cond_broadcast(&has_shrunk);
    }
    return unused;
}

// The program's signals belong on its own threads; a fault in its callback must still reach a handler.
static void start_serving(void)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL))
        abort();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_detach(thread);
    serving_process = getpid();
}

bool queue_has_finished(queue_ticket ticket)
{
    return ticket <= finished;
}

queue_ticket queue_submit(const struct work *work, struct context *context, queue_ticket after)
{
    if (work->kind != WORK_CALLBACK && queue_has_finished(after)) {
        work_run(work, context);
        return 0;
    }
    if (!serving_process)
        start_serving();
    struct queued *queued = alloc_zeroed(1, sizeof *queued);
    *queued = (struct queued){work_keep(work), context, NULL};
    *end = queued;
    end = &queued->next;
    pthread_cond_signal(&has_grown);
    return ++submitted;
}

void queue_wait(queue_ticket ticket)
{
    while (!queue_has_finished(ticket))
        pthread_cond_wait(&has_shrunk, &cpu_driver.lock);
    engine_flush_output();
}

static struct timespec exit_deadline(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_SECONDS;
    return deadline;
}

void queue_drain(void)
{
    struct timespec deadline = exit_deadline();
    if (pthread_mutex_timedlock(&cpu_driver.lock, &deadline))
        return;
    for (int failure = 0; first && serving_process == getpid() && failure != ETIMEDOUT;) {
        deadline = exit_deadline();
        failure = pthread_cond_timedwait(&has_shrunk, &cpu_driver.lock, &deadline);
    }
    engine_flush_output();
    pthread_mutex_unlock(&cpu_driver.lock);
}
