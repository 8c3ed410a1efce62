#pragma once

#include "base/error.h"
#include "ptx/ir.h"

// Parses NUL-terminated PTX and links it with what the module holds already. Keeps no pointer to the text.
// After a failure the module can only be destroyed.
bool ptx_parse(struct ptx_module *module, const char *text, struct error *error);
