/*
 * Writes JSON keys and values straight into a buffer. A library would build a tree for every row,
 * and would not escape the control codes above 0x7e, which terminals act on.
 */
#pragma once

#include "util/string_buffer.h"

/* Opens the outermost object, with the keys that every record and report has. */
void json_begin(struct buffer *out, const char *type);

/* `text` may be untrusted. */
void json_add_string(struct buffer *out, const char *text);

/* Adds a comma unless this is the first item of an object or array. */
void json_separate(struct buffer *out);

/* Keys are pmctop's own names, which need no escapes. */
void json_key(struct buffer *out, const char *key);

/* These add a key and its value: a string or null, true or false, and the start of an object. */
void json_text(struct buffer *out, const char *key, const char *text);
void json_flag(struct buffer *out, const char *key, bool flag);
void json_open(struct buffer *out, const char *key);

/* Adds a key with the list of the quality flags that are set. Adds nothing if none is set. */
void json_quality(struct buffer *out, const char *key, unsigned quality);
