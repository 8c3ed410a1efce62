// The IR as PTX text, whole or in the pieces from which an instrumented copy is made. Register N is `%rN`
// and label N is `$LN`. Line information and debug sections are left out.
#pragma once

#include "ptx/ir.h"

#include <stdio.h>

// Moves some registers to a second bank, `%cN`, so that instructions can be run ahead without effect.
struct ptx_renaming {
    const bool *reads_copy; // by register
    bool writes_copy;
};

void ptx_print_module(FILE *out, const struct ptx_module *module);

void ptx_print_header(FILE *out, unsigned version_major, unsigned version_minor, const char *target);
// The variables at module scope: those chosen by index, or with NULL all. The functions that they point to
// must have been declared.
void ptx_print_variables(FILE *out, const struct ptx_module *module, const bool *is_chosen);
// Whether the function can be named before its definition.
bool ptx_needs_declaration(const struct ptx_function *function);
// Up to the `;` or `{`. `last_parameter`, unless NULL, is the declaration of one more.
void ptx_print_signature(FILE *out, const struct ptx_function *function, const char *last_parameter);
// The registers and variables of a body.
void ptx_print_locals(FILE *out, const struct ptx_function *function);
void ptx_print_function(FILE *out, const struct ptx_function *function);

// `renaming` may be NULL.
void ptx_print_operand(FILE *out, const struct ptx_operand *operand, const struct ptx_renaming *renaming);
void ptx_print_instruction(FILE *out, const struct ptx_instruction *instruction,
                           const struct ptx_renaming *renaming);
