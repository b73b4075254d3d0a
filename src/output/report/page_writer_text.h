/* Writes a report as plain text, for people. */
#pragma once

#include "output/report/page_writer.h"

extern const struct page_writer page_writer_text;
