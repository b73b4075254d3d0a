/* What `pmctop compare` prints. */
#pragma once

#include "analysis/benchmark.h"
#include "output/report/page.h"

/* Writes the whole page, and then fails as gate_table_close does. */
bool benchmark_page_write(struct page *page, const struct benchmark *benchmark,
                          struct error *error);
