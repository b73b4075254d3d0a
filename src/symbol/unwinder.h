/* Carries out the requests of symbol/protocol.h. */
#pragma once

#include "symbol/code_index.h"
#include "util/hash_map.h"

enum {
    REQUEST_BYTES_MAX =
        sizeof(struct address_space_request) + UNWIND_MAPPINGS_MAX * sizeof(struct code_mapping)
};

struct unwinder {
    struct code_index *index;
    struct map spaces;
    struct replies replies; /* the caller sends them, and sets their size to 0 */
};

/* The unwinder must not move afterwards. */
void unwinder_init(struct unwinder *unwinder, const struct file_source *source,
                   struct unwinder_status *status);
void unwinder_free(struct unwinder *unwinder);

/* Takes a whole request that is aligned to 8 bytes. Fails if it breaks the protocol. */
bool unwinder_handle(struct unwinder *unwinder, const struct message_header *request);
