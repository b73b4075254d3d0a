/* What each key does. One list gives the keys, the help screen and the key bar. */
#pragma once

#include "tui/state.h"

#define CONTROL(letter) ((letter)&0x1f)
enum { ESCAPE = 0x1b, DELETE = 0x7f };

static inline bool key_is_enter(int key)
{
    return key == '\r' || key == '\n' || key == KEY_ENTER;
}

enum { ACTION_KEYS_MAX = 4 };

struct action {
    int keys[ACTION_KEYS_MAX];
    void (*run)(struct dashboard *dashboard, int key);
    const char *keys_label; /* for the help; NULL for a heading there */
    const char *help;       /* NULL for another form of the action before, in the key bar */

    /* In the key bar, which drops the highest rank first. A click there is the first key. */
    struct {
        const char *key;
        const char *label;
        int rank;
        bool (*when)(const struct dashboard *dashboard); /* NULL for always */
    } bar;
};

/* Each action in turn. Returns NULL past the last. */
const struct action *keys_action(size_t index);

/* `key` is a byte, or one of curses' KEY_ codes. */
void keys_handle(struct dashboard *dashboard, int key);
