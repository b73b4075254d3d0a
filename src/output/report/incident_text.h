/* The part of a report that tells its incidents: in sentences for people, as data for scripts. */
#pragma once

#include "output/report/page.h"

/* `charts` may be NULL. Unless `full`, people get only the worst few. */
void incidents_write(struct page *page, const struct view *view, const struct incidents *incidents,
                     const struct report_charts *charts, bool full);
