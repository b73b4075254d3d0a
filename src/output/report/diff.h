/* The report of --diff: how two recordings differ. */
#pragma once

#include "analysis/compare.h"
#include "output/report/page.h"

void diff_write(struct page *page, const struct view *view, const struct side *sides,
                const char *const names[SIDES]);
