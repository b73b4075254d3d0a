/* Fills in what the command line leaves open: from the saved view, or else from [settings]. */
#pragma once

#include "app/setup.h"
#include "view/saved_view.h"

/* All zeros has nothing to free. */
struct view_defaults {
    struct saved_view saved;
    char warning[2 * NOTICE_SIZE]; /* why the saved view is not used, or empty */
};

/*
 * Call it before the view is made. Only the dashboard gets the saved view, and only the dashboard
 * and tables get [settings], so that no script depends on either.
 */
bool view_defaults_apply(struct view_defaults *defaults, struct options *options,
                         const struct setup *setup, enum medium medium, struct error *error);

/* Adds the parts of the saved view that must not keep a run from starting. */
void view_defaults_finish(const struct view_defaults *defaults, const struct options *options,
                          const struct run *run, struct view *view);
