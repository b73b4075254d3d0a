/* What keys and clicks do to the dashboard's state. Those with a `key` are for the list of keys. */
#pragma once

#include "tui/state.h"

/* selection.c: runs the query again, and keeps the cursor on its task. */
void selection_refresh(struct dashboard *dashboard);
void selection_move(struct dashboard *dashboard, long rows);
void selection_set(struct dashboard *dashboard, struct entity *task); /* NULL clears it */
void selection_fold(struct dashboard *dashboard, int key);

/* The row at the cursor, or NULL. */
const struct entry *selection_entry(const struct dashboard *dashboard);

/* trail.c: opening rows, and coming back. */
void trail_open_selected(struct dashboard *dashboard, int key);
void trail_show_suspects(struct dashboard *dashboard, int key);
void trail_open_suspect(struct dashboard *dashboard, size_t index);
void trail_return_to(struct dashboard *dashboard, size_t depth);

/* Whose members the table lists. */
struct target trail_members(const struct dashboard *dashboard);

/* travel.c: moving through time. */
void travel_to(struct dashboard *dashboard, uint64_t number);
void travel_to_time(struct dashboard *dashboard, int64_t time);
void travel_to_typed(struct dashboard *dashboard, const char *text);
void travel_step(struct dashboard *dashboard, int key);
void travel_to_spike(struct dashboard *dashboard, int key);
void travel_pause(struct dashboard *dashboard, int key);

/* player.c: the same in a recording. Going anywhere pauses. */
void player_start(struct dashboard *dashboard, uint64_t number);
void player_go(struct dashboard *dashboard, uint64_t number);
void player_go_to_time(struct dashboard *dashboard, int64_t time);
void player_toggle(struct dashboard *dashboard);
void player_change_speed(struct dashboard *dashboard, int key);
void player_describe(const struct dashboard *dashboard, char *text, size_t size);

/* sorting.c */
void sorting_step(struct dashboard *dashboard, int key);
void sorting_by_letter(struct dashboard *dashboard, int key);

/* Shows the column too. If it cannot be counted, says why. */
void sorting_by(struct dashboard *dashboard, const struct column *column);

/* prompt.c: returns false if the key is for the table after all. */
bool prompt_handle(struct dashboard *dashboard, int key);

/* menu.c */
void menu_open(struct dashboard *dashboard, int key);
void menu_choose(struct dashboard *dashboard);

/* mouse.c: each part says, as it draws, where it can be clicked. */
void mouse_offer(struct dashboard *dashboard, struct box box,
                 void (*run)(struct dashboard *dashboard, struct click click), int argument);

/* What a pen has drawn since it was at `from` stands for a key. */
void mouse_offer_key(struct dashboard *dashboard, const struct pen *pen, int from, int key);
void mouse_handle(struct dashboard *dashboard);
