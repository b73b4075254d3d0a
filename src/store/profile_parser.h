/* Reads back the bytes that profile_serialize wrote, and trusts none of them. */
#pragma once

#include "data/profile.h"
#include "util/hash_map.h"
#include "util/varint.h"

/* All zeros is a new parser. */
struct profile_parser {
    struct map functions; /* by id, those of the last profile, which the next one can share */
};

/*
 * `tasks` are those of the stored snapshot. If the input is not valid, or needs more than `budget`
 * bytes of memory, the result is a PROFILE_FAILED profile that says so.
 */
struct profile *profile_parser_read(struct profile_parser *parser, struct varint_reader *in,
                                    const struct list *tasks, int64_t budget);

void profile_parser_free(struct profile_parser *parser);
