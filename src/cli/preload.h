// Sets the environment that loads the guest into the program and its children.
#pragma once

#include "cli/inbox.h"

bool preload_guest(const struct inbox *inbox, struct failure *failure);
