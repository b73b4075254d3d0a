/* A set of columns to switch to: which of a view's offered ones it has. */
#pragma once

#include "view/column_list.h"
#include "view/column_registry.h"

struct screen {
    const char *name;
    const char *help;
    size_t length;
    struct pick {
        uint8_t index;
        bool extra;
        unsigned hidden; /* see struct column */
    } picks[COLUMNS_MAX];
    int sort;                /* an index too, or -1 */
    char lacks[NOTICE_SIZE]; /* the names of its columns that cannot be counted here */
};

/* Looks columns up, and collects them in `offered`. */
struct offering {
    const struct column_registry *registry;
    struct columns *offered;
    struct error *error;
};

/* The index of a column, which is added if it is new; or -1 after an error. */
int offering_add(const struct offering *offering, const char *name);

/* The same, but -1 also for a column that cannot be counted, whose events are then not added. */
int offering_add_countable(const struct offering *offering, const char *name);

/* Adds each column of a list, whether or not it can be counted. */
bool screen_add(struct screen *screen, const struct offering *offering, const char *list);

enum screen_form {
    SCREEN_FOR_DATA,      /* exactly its columns, so that the keys are the same everywhere */
    SCREEN_FOR_TABLE,     /* those that can be counted, with who a row is and its history */
    SCREEN_FOR_DASHBOARD, /* and its extra ones */
};

bool screen_make(struct screen *screen, const struct offering *offering,
                 const struct section *section, enum screen_form form);

/* Puts who a row is around its columns, unless it has any such column. */
bool screen_identify(struct screen *screen, const struct offering *offering, const char *before,
                     const char *after);
