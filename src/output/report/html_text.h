/* Puts untrusted text into HTML. */
#pragma once

#include "util/string_buffer.h"

/* The result is safe between tags, and in an attribute that has single quotes around it. */
void html_add_text(struct buffer *out, const char *text);
