/* The areas of the last frame that react to a mouse click. Views and widgets add their own. */
#pragma once

#include "tui/pen.h"

enum { CLICK_AREAS_MAX = 128 };

struct click {
    int argument; /* the area's; keys that were read since the frame may have outdated it */
    int y;        /* from the area's corner */
    int x;
};

struct click_area {
    struct box box;
    void (*handle)(void *owner, struct click click); /* NULL to press the key in `argument` */
    void *owner;
    int argument;
};

struct click_map {
    struct click_area areas[CLICK_AREAS_MAX]; /* later areas cover earlier ones */
    size_t length;
};

void click_map_add(struct click_map *map, struct click_area area);

/* The topmost area at a position of the screen, or NULL. */
const struct click_area *click_map_find(const struct click_map *map, int y, int x);
