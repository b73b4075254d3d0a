/* Keeps a container in one piece in the totals when its name arrives after its first work. */
#pragma once

#include "data/snapshot.h"

/*
 * Call after adding `snapshot` to `sum`. Tasks that `sum` has under a short id get the name that
 * their container has in `snapshot`. `has_short_ids` is false at first, and spares the search.
 */
void totals_name_containers(struct snapshot *sum, const struct snapshot *snapshot,
                            bool *has_short_ids);
