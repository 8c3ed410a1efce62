#include "device/device.h"

#include <pthread.h>
#include <stdatomic.h>

static const struct device *_Atomic current;
static const struct device *(*create_current)(void);

static void create_once(void)
{
    current = create_current();
}

const struct device *device_current(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!current)
        pthread_once(&once, create_once);
    return current;
}

void device_choose_later(const struct device *(*create)(void))
{
    create_current = create;
}
