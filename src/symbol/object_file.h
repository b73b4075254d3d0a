/*
 * What a program or a library says about its code. Each of its tables is loaded when it is first
 * needed. Code is given by its offset in the file.
 */
#pragma once

#include "symbol/file_source.h"
#include "symbol/frame_rule.h"
#include "symbol/symbol_table.h"

struct object_file;

/* A file that is missing or damaged gives an object that knows nothing. */
struct object_file *object_file_open(uint32_t number, const struct file_source *source,
                                     size_t *debug_bytes);
void object_file_free(struct object_file *object);
void object_file_release_pages(const struct object_file *object);

/* Fails if the file has no code there. The rule is then that of the frame pointer. */
bool object_file_describe(struct object_file *object, uint64_t offset, struct function *function,
                          struct frame_rule *rule);

/* Takes the step that a rule of the kind RULE_EXPRESSIONS stands for. */
bool object_file_step(struct object_file *object, uint64_t offset, const struct stack_copy *stack,
                      struct registers *registers);

/* Returns the name of the source file, or NULL. */
const char *object_file_line(struct object_file *object, uint64_t offset, uint32_t *line);
