/* Turns the name of a symbol into the name that the programmer wrote. */
#pragma once

#include "symbol/protocol.h"

/* Leaves out parameters, Rust's hashes and symbol versions, and cuts what does not fit. */
void demangle(const char *symbol, char name[UNWIND_NAME_MAX + 1]);
