#include "tui/widgets/profile_heading.h"

#include "model/function_rows.h"
#include "util/unicode.h"
#include "view/profile_format.h"

void profile_heading_draw(const struct context *context, struct box *rest)
{
    const struct result *result = &context->result;
    const struct profile *profile = result->profile;
    char span[FORMAT_SIZE];
    char text[PROFILE_TEXT_SIZE];
    if (!profile || rest->height < 3)
        return;
    struct pen pen = pen_take_line(context->terminal, rest);
    format_duration(span, context->profile_span);
    if (result->totals || context->profile_span < result->snapshot->duration)
        pen_write(&pen, STYLE_ACCENT, result->totals ? "Totals: " : "One interval: ");
    else if (time_cursor_in_past(&context->time))
        pen_format(&pen, STYLE_ACCENT, "%s up to then: ", span);
    else
        pen_format(&pen, STYLE_ACCENT, "Last %s: ", span);
    format_profile(text, profile, result->counted);
    bool lacks = profile->info.lost_samples > 0 || profile->info.flags & PROFILE_THROTTLED;
    pen_write_wrapped(&pen, rest, MIN(rest->height / 6, 3), lacks ? STYLE_WARNING : STYLE_PLAIN,
                      text);
}

void profile_hint_draw(const struct context *context, struct box *rest)
{
    enum { NEARLY_ALL_PERCENT = 95, HEIGHT_MIN = 6 };
    const struct result *result = &context->result;
    const struct profile *profile = result->profile;
    if (!profile || profile->info.in_nanoseconds || name_equal(profile->info.event, "cycles") ||
        rest->height < HEIGHT_MIN)
        return;
    for (size_t i = 0; i < result->length; i++) {
        const struct count *counts = result->entries[i].row->counts;
        if (function_row_share(counts, FUNCTION_SELF_WEIGHT).number >= NEARLY_ALL_PERCENT) {
            struct pen pen = pen_take_line(context->terminal, rest);
            pen_write(&pen, STYLE_FAINT,
                      "One function has nearly all. Press Enter on it, or 5, to see its callers.");
        }
    }
}

/* The profile that could not be taken of the rows on display, or NULL. */
static const struct profile *find_failure(const struct context *context)
{
    const struct snapshot *shown = ring_at(&context_model(context)->ring, 0);
    const struct profile *profile = shown ? shown->profile : NULL;
    if (!profile || !(profile->info.flags & PROFILE_FAILED))
        return NULL;
    const struct target *within = &context->within;
    const struct profile attempt = {.info.target = profile->info.target};
    return profile_covers(&attempt, within->entity, within->grouping, within->subtree) ? profile
                                                                                       : NULL;
}

static const char *why_no_profile(const struct context *context, enum target_state state)
{
    bool in_past = time_cursor_in_past(&context->time);
    if (context->recorded && context->time.window)
        return "The recording has no samples of this at this time. To sample everything, record "
               "with --profile.";
    if (context->recorded)
        return "No samples came with the counts. To get them, use --profile with --host or "
               "record.";
    if (context->settings->options.profile)
        return in_past || context->ending[0] ? "The history has no samples of this time."
                                             : "Starting to sample...";
    if (in_past)
        return "Not sampled at this time. Press L to return to the present. With --profile, pmctop "
               "samples from its start.";
    if (state == TARGET_EXITED || context->ending[0])
        return "It has ended, and there are no samples of this time. With --profile, pmctop "
               "samples from its start.";
    return "Starting to sample...";
}

static void explain(char text[PROFILE_TEXT_SIZE], const struct context *context)
{
    const struct profile *profile = context->result.profile;
    enum target_state state = target_life(&context->within, context_model(context)).state;
    char event[NAME_SIZE];
    if (!profile) {
        text_copy(text, PROFILE_TEXT_SIZE, why_no_profile(context, state));
        return;
    }
    format_profile_event(event, profile->info.event);
    if (state != TARGET_ALIVE)
        text_format(text, PROFILE_TEXT_SIZE, "No samples: it %s.",
                    state == TARGET_EXITED ? "has exited. Press [ to rewind" : "had not started");
    else if (profile->info.lost_samples > 0)
        text_copy(text, PROFILE_TEXT_SIZE, "No samples, but some were lost.");
    else if (profile->info.in_nanoseconds)
        text_copy(text, PROFILE_TEXT_SIZE,
                  "No samples: it was idle, or nearly so. Press a to add up a longer time.");
    else
        text_format(text, PROFILE_TEXT_SIZE,
                    "No samples: it had few or no %s. Press a to add up a longer time.", event);
}

bool profile_absence_draw(const struct context *context, struct box box)
{
    enum { TEXT_WIDTH = 72 };
    const struct profile *profile = context->result.profile;
    const struct profile *failed = find_failure(context);
    char text[PROFILE_TEXT_SIZE];
    /* Older samples must not hide a failure, but totals say what they lack. */
    if ((!failed || context->result.totals) && profile && profile->weight > 0)
        return false;
    if (failed)
        text_format(text, sizeof text, "No profile. %s", failed->info.notice);
    else
        explain(text, context);
    int width = MIN(MIN(unicode_width(text, context->terminal->ascii), (int)TEXT_WIDTH), box.width);
    box_take_lines(&box, box.height > 3);
    box_take_cells(&box, (box.width - width) / 2);
    box.width = width;
    struct pen pen = pen_take_line(context->terminal, &box);
    pen_write_wrapped(&pen, &box, box.height, failed ? STYLE_WARNING : STYLE_FAINT, text);
    return true;
}

/* A number that is cut off would read as a different number. */
static void write_whole(struct pen *pen, const char *label, const char *number, const char *unit)
{
    char text[3 * FORMAT_SIZE];
    text_format(text, sizeof text, "%s%s%s", label, number, unit);
    if (unicode_width(text, true) > pen_width(pen)) {
        pen->end = pen->x;
        return;
    }
    pen_write(pen, STYLE_PLAIN, label);
    pen_write(pen, STYLE_STRONG, number);
    pen_write(pen, STYLE_PLAIN, unit);
}

void profile_sums_write(struct pen *pen, const struct profile *profile, struct function_sums sums)
{
    char number[FORMAT_SIZE];
    format_value(number, UNIT_PERCENT, profile_share(profile, sums.total));
    write_whole(pen, "total ", number, "%");
    pen_separate(pen);
    format_value(number, UNIT_PERCENT, profile_share(profile, sums.self));
    write_whole(pen, "self ", number, "%");
    pen_separate(pen);
    format_exact(number, sums.total.count);
    write_whole(pen, "", number, sums.total.count == 1 ? " sample" : " samples");
}
