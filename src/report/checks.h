// The names of the checks and the devices, and which device has which check.
#pragma once

#include "base/arena.h"
#include "finding/run.h"

struct device_traits {
    const char *name;   // as an option and in JSON
    const char *phrase; // in a sentence
    unsigned checks, default_checks;
};

const struct device_traits *checks_device(enum device_choice device);
bool checks_find_device(const char *name, enum device_choice *device);

// Zero for an unknown name.
unsigned checks_named(const char *name);
// The name of the lowest check in the set, which must not be empty.
const char *checks_first_name(unsigned checks);
// "memory, race", or "none".
const char *checks_list(struct arena *arena, unsigned checks);
