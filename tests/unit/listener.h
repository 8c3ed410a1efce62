// Stands in for the launcher, so that a test can read the findings that the checks send.
#pragma once

#include "check/channel.h"
#include "finding/wire.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cmocka.h>

static int listener_socket;

// A group's set-up.
static inline int listener_start(void **state)
{
    (void)state;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *name = channel_run()->socket_name;
    int length = snprintf(name, sizeof channel_run()->socket_name, "cuwhy-test-%d", getpid());
    memcpy(address.sun_path + 1, name, length);
    listener_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    return bind(listener_socket, (struct sockaddr *)&address,
                offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

// The next finding, which must have that cause. It lasts until the next call.
static inline const struct finding *listener_expect(enum cause cause)
{
    static uint8_t message[WIRE_MAX_BYTES];
    static struct finding finding;
    ssize_t bytes = recv(listener_socket, message, sizeof message, 0);
    assert_true(bytes > 0);
    assert_true(wire_decode(message, bytes, &finding));
    assert_int_equal(finding.cause, cause);
    return &finding;
}

static inline void listener_expect_nothing(void)
{
    char byte;
    assert_int_equal(recv(listener_socket, &byte, 1, 0), -1);
}
