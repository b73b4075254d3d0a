/* The report's table of slowdowns, with their causes. */
#pragma once

#include "analysis/slowdown_list.h"
#include "output/report/page.h"

void slowdowns_write(struct page *page, const struct slowdown_list *slowdowns);
