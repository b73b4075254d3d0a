/* The charts and the flame graph of an HTML report, as data that data/report/report.js draws. */
#pragma once

#include "output/report/page_writer.h"

void html_add_chart(struct page *page, const struct chart_data *chart,
                    const struct incidents *incidents);
void html_add_flame_graph(struct page *page, struct profile *profile);
