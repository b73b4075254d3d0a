/* The job of the W key, which replaces the file of the saved view. */
#pragma once

#include "app/record/saver.h"
#include "util/string_buffer.h"

/* Takes over the text. */
struct save_job *view_save_new(struct buffer text);
