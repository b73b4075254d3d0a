/* Clicks and the wheel. */
#include "tui/actions.h"
#include "tui/keys.h"

enum { WHEEL_ROWS = 3 };

void mouse_offer(struct dashboard *dashboard, struct box box,
                 void (*run)(struct dashboard *dashboard, struct click click), int argument)
{
    if (dashboard->hotspot_count < HOTSPOTS_MAX)
        dashboard->hotspots[dashboard->hotspot_count++] = (struct hotspot){box, run, argument};
}

static void press_key(struct dashboard *dashboard, struct click click)
{
    /* A prompt would take the key for text. */
    if (shows_prompt(dashboard))
        keys_handle(dashboard, KEY_ENTER);
    keys_handle(dashboard, click.argument);
}

void mouse_offer_key(struct dashboard *dashboard, const struct pen *pen, int from, int key)
{
    mouse_offer(dashboard, (struct box){pen->y, from, 1, pen->x - from}, press_key, key);
}

static void click_at(struct dashboard *dashboard, int y, int x)
{
    for (size_t i = dashboard->hotspot_count; i > 0; i--) {
        const struct hotspot *spot = &dashboard->hotspots[i - 1];
        struct click click = {spot->argument, y - spot->box.y, x - spot->box.x};
        if (click.y >= 0 && click.y < spot->box.height && click.x >= 0 &&
            click.x < spot->box.width) {
            dashboard->message[0] = '\0';
            if (dashboard->stale)
                selection_refresh(dashboard);
            spot->run(dashboard, click);
            dashboard->stale = true;
            return;
        }
    }
}

void mouse_handle(struct dashboard *dashboard)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return;
    /* A press and a release that arrive together come as a click. */
    if (event.bstate &
        (BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED))
        click_at(dashboard, event.y, event.x);
    for (int i = 0; i < WHEEL_ROWS && event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED); i++)
        keys_handle(dashboard, event.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN);
}
