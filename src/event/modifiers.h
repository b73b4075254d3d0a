/* perf's modifiers: the letters after an event that say where it is counted, as in cycles:uG. */
#pragma once

#include "event/event.h"

/* As in struct encoding, except that both flags of a pair can be set. */
struct modifiers {
    unsigned levels;
    unsigned vm_modes;
};

/* Whether the text has only modifier letters, and at least one. */
bool modifiers_are_valid(const char *letters);

/* Cuts off ":u", ":uG" or ":u:G", or the same after a closing slash. Precision is dropped. */
struct modifiers modifiers_cut(char *spec);

/* Gives the modifiers to each counter, or marks the event if the kernel would ignore one. */
void modifiers_apply(struct modifiers modifiers, struct event *event);

/* Appends a counter's modifiers with their colon, or nothing if it has none. */
void modifiers_append(char *text, size_t size, const struct encoding *encoding);
