/* Writes and reads the section of a snapshot that has its CPU quotas. See doc/format.md. */
#pragma once

#include "data/quota.h"
#include "util/varint.h"

void quota_section_write(struct buffer *out, const struct quotas *quotas);

/* Adds to `quotas`, which must be empty. Sets `in->failed` if the section is not valid. */
void quota_section_read(struct varint_reader *in, struct quotas *quotas);
