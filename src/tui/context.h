/* The state that all views and widgets of the dashboard share. Drawing only reads it. */
#pragma once

#include "tui/click_map.h"
#include "tui/cost_meter.h"
#include "tui/time_cursor.h"
#include "util/text.h"
#include "view/value_format.h"
#include "view/view.h"

#define PROFILE_SPAN_DEFAULT (5 * SECOND)

struct context {
    struct terminal *terminal;
    struct click_map *clicks;
    struct view *settings;             /* the columns, the order, the grouping and the filter */
    const struct run_header *recorded; /* NULL if this process does the counting */
    const struct machine_info *facts;  /* about the run, or NULL */
    struct time_cursor time;
    struct result result; /* the table's rows at the time that is shown */
    struct target within; /* whose members or functions those rows are */
    int64_t profile_span; /* the time whose samples are added up, or 0 for one interval */
    int64_t interval;
    struct cost_meter cost;
    char message[NOTICE_SIZE]; /* the answer to the last key */
    char ending[NOTICE_SIZE];  /* why no more snapshots will come, or empty */
    int64_t silence;           /* for how long a remote source has sent nothing, or 0 */
};

/* The model as it was at the time that is shown. */
static inline const struct model *context_model(const struct context *context)
{
    return time_cursor_model(&context->time);
}

static inline const struct run *context_run(const struct context *context)
{
    return context->time.live->run;
}

static inline enum amounts context_amounts(const struct context *context)
{
    return context->settings->options.totals ? AMOUNTS_TOTALS : AMOUNTS_RATES;
}

/* Shows a message in the status line until the next key. */
static inline void context_say(struct context *context, const char *text)
{
    text_copy(context->message, sizeof context->message, text);
}
