/* `pmctop events` */
#pragma once

#include "app/setup.h"

bool listing_events(struct buffer *out, struct setup *setup, const struct options *options,
                    struct error *error);

/* Its type and configs, as keys of a JSON object. They are null without an encoding. */
void listing_add_encoding(struct buffer *out, const struct encoding *encoding);
