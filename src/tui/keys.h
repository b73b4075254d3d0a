/* What each key does. One list gives the keys, their lines in the help, and the key bar. */
#pragma once

#include "tui/dashboard_state.h"

/* `key` is a byte, or one of curses' KEY_ codes. Returns false if the table's rows stay valid. */
bool keys_handle(struct dashboard *dashboard, int key);

/* Whether a key only steps through time, and so needs no rows. */
bool keys_steps_in_time(int key);

void keys_list(key_help_taker *take, void *context);

/* Draws the most important keys that fit. */
void keys_draw_bar(const struct dashboard *dashboard, struct pen pen);
