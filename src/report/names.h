// C++ names, made fit to read. Results live in the arena, and a NULL name gives NULL.
#pragma once

#include "base/arena.h"

// `void ns::scale<float>(float*, int)`; a name that is not mangled comes back as it is.
const char *names_demangle(struct arena *arena, const char *symbol);
// `ns::scale`: no return type, template arguments, parameters or anonymous namespaces.
const char *names_shorten(struct arena *arena, const char *demangled);
// Both steps at once.
const char *names_short(struct arena *arena, const char *symbol);
// `scale`, of a short name.
const char *names_unqualified(const char *name);
// Splits the parenthesised list that opens at `list` at its own commas. Returns how many items it has, of
// which the first `capacity` are stored; zero if it never closes.
size_t names_split_list(struct arena *arena, const char *list, const char **items, size_t capacity);
// The parameter types of a demangled function, as names_split_list gives them.
size_t names_parameters(struct arena *arena, const char *demangled, const char **types, size_t capacity);
