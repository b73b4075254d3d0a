#include "tui/click_map.h"

void click_map_add(struct click_map *map, struct click_area area)
{
    if (map->length < CLICK_AREAS_MAX)
        map->areas[map->length++] = area;
}

const struct click_area *click_map_find(const struct click_map *map, int y, int x)
{
    for (size_t i = map->length; i-- > 0;) {
        struct box box = map->areas[i].box;
        if (y >= box.y && y < box.y + box.height && x >= box.x && x < box.x + box.width)
            return &map->areas[i];
    }
    return NULL;
}
