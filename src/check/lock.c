#include "check/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_mine;

void lock_take(void)
{
    pthread_mutex_lock(&lock);
    is_mine = true;
}

void lock_release(void)
{
    is_mine = false;
    pthread_mutex_unlock(&lock);
}

bool lock_is_mine(void)
{
    return is_mine;
}
