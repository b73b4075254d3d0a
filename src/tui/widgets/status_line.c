#include "tui/widgets/status_line.h"

static void draw_task_counts(const struct context *context, const struct target *opened,
                             const char *filter_label, struct pen *pen)
{
    const struct view_options *options = &context->settings->options;
    const struct result *result = &context->result;
    size_t processes = result->snapshot->process_counts.processes;
    if (options->totals) {
        char duration[CLOCK_TEXT_SIZE];
        clock_format_duration(duration, result->snapshot->duration);
        pen_format(pen, STYLE_ACCENT, "Totals over %s", duration);
        pen_separate(pen);
    }
    if (*options->filter && filter_label) {
        pen_format(pen, STYLE_ACCENT, "%s: %s", filter_label, options->filter);
        pen_separate(pen);
    }
    /* Without a profile, the number of functions is unknown. */
    bool functions = grouping_is_functions(options->grouping);
    if (functions && !result->profile)
        return;
    if (*options->filter) {
        pen_format(pen, STYLE_PLAIN, "%zu %s", result->length, functions ? "found" : "shown");
        pen_separate(pen);
    }
    const struct grouping_spec *rows = grouping_spec(options->grouping);
    if (!opened)
        pen_format(pen, STYLE_FAINT, "%zu process%s alive, ", processes,
                   processes == 1 ? "" : "es");
    pen_format(pen, STYLE_FAINT, "%zu", result->ran);
    if (opened || options->grouping != GROUP_PROCESS)
        pen_format(pen, STYLE_FAINT, " %s", result->ran == 1 ? rows->name : rows->plural);
    if (functions)
        pen_write(pen, STYLE_FAINT, " sampled");
    else if (!grouping_is_cpus(options->grouping))
        pen_write(pen, STYLE_FAINT, " ran");
    if (opened && grouping_is_cpus(opened->grouping))
        pen_write(pen, STYLE_FAINT, " on it; a row has its work on all CPUs");
    if (options->tree)
        pen_write(pen, STYLE_FAINT, "; rows sum their subtrees");
}

void status_line_draw(const struct context *context, const struct target *opened,
                      const char *filter_label, struct pen pen)
{
    const struct result *result = &context->result;
    if (context->message[0]) {
        pen_write(&pen, STYLE_WARNING, context->message);
        return;
    }
    struct filter_needs filter = view_filter_needs(context->settings);
    const struct run_event *missing =
        metric_missing_event(&(struct metric){.events = filter.events}, context_run(context));
    if (*filter.fault.message) {
        pen_format(&pen, STYLE_WARNING, "Filter: %s", filter.fault.message);
        return;
    }
    if (missing) {
        pen_format(&pen, STYLE_WARNING, "Filter: %s is not counted: %s", missing->name,
                   missing->reason);
        return;
    }
    const struct snapshot *newest = ring_at(&context->time.live->ring, 0);
    if (newest && newest->event_switch_failed) {
        pen_format(&pen, STYLE_WARNING,
                   "%s cannot count all these columns. -S with this screen tells why.",
                   context_run(context)->engine);
        return;
    }
    if (context->ending[0]) {
        pen_write(&pen, STYLE_STRONG, context->ending);
        pen_separate(&pen);
    }
    if (!result->snapshot)
        return;
    char losses[NOTICE_SIZE];
    format_losses(losses, sizeof losses, result->snapshot);
    if (losses[0] && pen_write_right(&pen, STYLE_WARNING, losses))
        pen.end--;
    draw_task_counts(context, opened, filter_label, &pen);
    const struct profile *profile = newest ? newest->profile : NULL;
    if (opened && profile && profile->info.target.key && !(profile->info.flags & PROFILE_FAILED) &&
        !context->recorded && !context->ending[0] && !grouping_is_functions(result->grouping)) {
        pen_separate(&pen);
        pen_write(&pen, STYLE_ACCENT, "still sampling");
    }
}
