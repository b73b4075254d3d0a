/* Tests and drops the calling thread's capabilities. A new thread inherits its creator's. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#include "util/error.h"

/* A set of capabilities is a mask of these bits. */
#define CAPABILITY_BIT(capability) (UINT64_C(1) << (capability))

/* Whether the capability is effective. In a nested user namespace, no capability counts. */
bool capability_is_effective(int capability);

/* Makes only these effective, to test what works without the others, which stay permitted. */
void capabilities_use(uint64_t capabilities);

/* Lets a program that this thread runs start with those of these capabilities that it has. */
void capabilities_pass_on(uint64_t capabilities);

/* Permanently drops all other capabilities. Running a program cannot bring them back. */
bool capabilities_keep(uint64_t capabilities, struct error *error);
