/* The cells and the table of gates that `compare` and `report --diff` have in common. */
#pragma once

#include "analysis/gate.h"
#include "output/report/page.h"

/* `part` in percent of the value before, with its sign. Unknown if that value is 0. */
struct value change_percent(const struct difference *difference, double part);
void change_format(char text[FORMAT_SIZE], struct value percent);

/* Add the cells CHANGE and VERDICT. People read `remark` after the verdict. */
void change_write(struct page *page, const struct difference *difference);
void change_write_verdict(struct page *page, enum verdict verdict, const char *remark);

/* The confidence interval of the change. */
void change_write_interval(struct page *page, const struct difference *difference);

/* The name of a measure for people: "wall time", "page-faults". */
void change_format_measure(char text[NAME_SIZE], const char *measure);

/* All zeros is an empty table, which has passed. */
struct gate_table {
    enum gate_verdict worst;
    char reason[NOTICE_SIZE]; /* the first finding of that severity, as a clause */
};

void gate_table_open(struct page *page, const struct gates *gates);

/* Judges a gate, and adds its row. `who` is the command or the row that was compared. */
void gate_table_add(struct page *page, struct gate_table *table, const struct gate *gate,
                    const struct difference *difference, const char *who);

/* Fails, with ERROR_GATE if a gate has failed, unless every gate could be judged and none failed.
 */
bool gate_table_close(struct page *page, const struct gate_table *table, struct error *error);
