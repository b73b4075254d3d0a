/* A screen: a named set of columns that the user can switch to, such as "overview". */
#pragma once

#include "view/column_list.h"
#include "view/column_registry.h"

/* The name of the screen that --columns makes. */
#define SCREEN_CUSTOM "custom"

/* What the user has made of a screen in the dashboard. A column is an index into `available`. */
struct screen_changes {
    bool was_shown; /* in this run, so the changes include the columns of the command line */
    bool removed[COLUMNS_MAX];
    size_t added_count;
    struct added_column {
        uint8_t index;
        uint8_t position; /* among the columns */
    } added[COLUMNS_MAX];
    bool has_sort;
    int sort;
    bool reverse;
};

struct screen {
    const char *name;
    const char *help;
    size_t length;
    struct screen_column {
        uint8_t index; /* into the view's `available` columns */
        bool extra;    /* this and `hidden` are as in struct column */
        unsigned hidden;
    } columns[COLUMNS_MAX];
    int sort;                      /* the index of the sort column in `available`, or -1 */
    char uncountable[NOTICE_SIZE]; /* the names of the columns that cannot be counted here */
    char reason[NOTICE_SIZE];      /* why the first of them cannot, if that is known; or empty */
    const char *fallback_help;     /* says that the screen has its fallback columns; or NULL */
    struct screen_changes changes;
};

/* Looks up the columns of a view's screens, and keeps one copy of each in `available`. */
struct screen_builder {
    const struct column_registry *registry;
    struct columns *available;
    struct error *error;
};

/* Returns a column's index in `available`, adding the column if it is new, or -1 after an error. */
int screen_builder_add(const struct screen_builder *builder, const char *name);

/*
 * Like screen_builder_add, but returns -1 and adds no events if the column cannot be counted. A
 * part of a task's time is added all the same.
 */
int screen_builder_add_countable(const struct screen_builder *builder, const char *name);

/* Adds each column of a list of names, whether or not the column can be counted. */
bool screen_add(struct screen *screen, const struct screen_builder *builder, const char *list);

/* What a view is shown on. The medium decides which of its configured columns a screen gets. */
enum medium {
    MEDIUM_DASHBOARD, /* the columns of a table, and the extra columns */
    MEDIUM_TABLE,     /* the columns that can be counted, the identity columns and the history */
    MEDIUM_DATA,      /* JSON and CSV: all that are listed, so every machine has their keys */
};

/* Makes a screen from its section of the configuration. */
bool screen_make(struct screen *screen, const struct screen_builder *builder,
                 const struct section *section, enum medium medium);

/* Unless a screen has an identity column, puts the listed columns around its own, and the name
 * last. */
bool screen_add_identity(struct screen *screen, const struct screen_builder *builder,
                         enum medium medium, const char *before, const char *after);
