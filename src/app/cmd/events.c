/* `pmctop events`: lists the events of this machine, and whether each can be counted. */
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "app/cli/encoding_json.h"
#include "app/message.h"
#include "app/setup.h"
#include "collect/event_probe.h"
#include "collect/perf_event.h"
#include "event/tracepoints.h"
#include "output/json_writer.h"
#include "util/text.h"
#include "util/unicode.h"

struct listing {
    struct buffer *out;
    const struct setup *setup;
    const struct options *options;
    size_t matches;
};

/*
 * A pattern with a wildcard must match the whole name. Other text may be anywhere in the name or
 * the description.
 */
static bool matches(const char *pattern, const char *name, const char *help)
{
    char wanted[NAME_SIZE];
    char key[NAME_SIZE];
    if (strpbrk(pattern, "*?["))
        return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    name_to_key(wanted, pattern);
    name_to_key(key, name);
    return (wanted[0] && strstr(key, wanted)) || unicode_contains(help, pattern);
}

/* An event from --events-db keeps the file's encoding, even if another source has the name. */
static void resolve_listed(const struct setup *setup, const char *name, const char *source,
                           struct event *event)
{
    const struct core_pmus *cores = &setup->resolver.cores;
    bool in_file = strcmp(source, "file") == 0;
    char spec[SPEC_SIZE];
    struct error error;
    struct resolver resolver = setup->resolver;
    if (!in_file)
        resolver.file = (struct perfmon){0};
    if (strcmp(source, "config") != 0)
        resolver.choices = NULL;
    if (in_file && core_pmus_are_hybrid(cores))
        text_format(spec, sizeof spec, "%s/%s/", cores->kinds[0].name, name);
    else
        text_copy(spec, sizeof spec, name);
    enum lookup lookup = resolve_lookup(&resolver, spec, event, &error);
    if (lookup != LOOKUP_FOUND) {
        *event = (struct event){0};
        text_copy(event->why_unsupported, sizeof event->why_unsupported,
                  lookup == LOOKUP_WRONG ? error.message : "it cannot be encoded");
    }
}

/* The flags of perf_event_attr that the event's modifiers set. */
static void add_exclusions(struct buffer *out, const struct event *event)
{
    struct perf_event_attr attr = perf_event_describe(
        &event->terms[0].encoding, &(struct perf_target){.flags = PERF_KERNEL}, true);
    json_flag(out, "exclude_user", attr.exclude_user);
    json_flag(out, "exclude_kernel", attr.exclude_kernel);
    json_flag(out, "exclude_host", attr.exclude_host);
    json_flag(out, "exclude_guest", attr.exclude_guest);
}

static void add_event(struct listing *listing, const char *name, const char *source,
                      const char *help, const struct event *event)
{
    struct buffer *out = listing->out;
    listing->matches++;
    if (listing->options->format->medium == MEDIUM_TABLE) {
        bool ascii = listing->options->view.ascii;
        const char *otherwise = strcmp(event->why_unsupported, REASON_NOT_LISTED) == 0 ? "?" : "no";
        buffer_format(out, "%-5s %-8s ", event->countable ? "yes" : otherwise, source);
        int used = unicode_fit(out, name, INT_MAX / 2, ascii);
        buffer_format(out, "%*s", MAX(40 - used, 2), "");
        unicode_fit(out, help, 160, ascii);
        buffer_add(out, "\n");
        return;
    }
    struct run_event described = {0};
    if (listing->setup->resolver.cpu.assumed)
        text_copy(described.reason, sizeof described.reason, event->why_unsupported);
    else if (!event->countable)
        event_probe_try(&listing->setup->machine, event, &described);
    if (!event->countable && !described.reason[0])
        text_copy(described.reason, sizeof described.reason, event->why_refused);
    buffer_add(out, "{");
    json_text(out, "name", name);
    json_text(out, "source", source);
    json_text(out, "description", help);
    json_flag(out, "available", event->countable);
    json_text(out, "reason", described.reason[0] ? described.reason : NULL);
    encoding_json_write(out, event_is_counter(event) ? &event->terms[0].encoding : NULL);
    add_exclusions(out, event);
    buffer_add(out, "}\n");
}

/* The table gives an event's formula, or why it is missing. -e may still mean the kernel's event.
 */
static void on_name_of_table(struct listing *listing, const char *name, const char *definition)
{
    struct event event = {0};
    char help[2 * NOTICE_SIZE];
    const char *pattern = listing->options->operands[0];
    resolve_event(&listing->setup->resolver, name, &event, &(struct error){0});
    bool generic = event.term_count == 1 && !encoding_is_raw(&event.terms[0].encoding);
    text_copy(help, sizeof help, event.help);
    if (!generic)
        text_append(help, sizeof help, help[0] ? " (%s)" : "%s", definition);
    if (!pattern || matches(pattern, name, help))
        add_event(listing, name, generic ? "generic" : "cpu", help, &event);
}

static void on_name(void *context, const char *name, const char *source, const char *help)
{
    struct listing *listing = context;
    struct event event;
    const char *pattern = listing->options->operands[0];
    if (strcmp(source, "cpu") == 0) {
        on_name_of_table(listing, name, help);
    } else if (!pattern || matches(pattern, name, help)) {
        resolve_listed(listing->setup, name, source, &event);
        add_event(listing, name, source, help, &event);
    }
}

/* A pattern that matches no name may be an event itself, such as r01c2 or cycles:u. */
static bool print_events(struct buffer *out, struct setup *setup, struct options *options,
                         struct error *error)
{
    struct listing listing = {out, setup, options, 0};
    struct event event;
    const struct cpu_model *cpu = &setup->resolver.cpu;
    if ((cpu->assumed || setup->machine.has_pmu) && !cpu_model_is_known(cpu))
        message("CPU %s: %s", cpu->id, NOTE_ARCHITECTURAL);
    if (options->format->medium == MEDIUM_TABLE)
        buffer_format(out, "%-5s %-8s %-40s%s\n", "OPENS", "SOURCE", "NAME", "DESCRIPTION");
    if (!resolve_list(&setup->resolver, true, &(struct lister){on_name, &listing}, error))
        return false;
    const char *pattern = options->operands[0];
    bool is_typed = pattern && listing.matches == 0;
    bool known = !is_typed || resolve_event(&setup->resolver, pattern, &event, error);
    /* Someone who has found what they looked for need not hear of tracepoints. */
    bool lacks = !pattern || (is_typed && (!known || event.is_tracepoint));
    const char *obstacle = lacks && !cpu->assumed ? tracepoint_obstacle() : NULL;
    if (obstacle && options->format->medium == MEDIUM_TABLE)
        message("no tracepoints are listed: %s", obstacle);
    if (is_typed && known)
        add_event(&listing, pattern, "typed", event.help, &event);
    return known;
}

const struct command cmd_events = {
    .name = "events",
    .usage = "[PATTERN]",
    .summary = "List the events: the things that a CPU can count, such as cycles",
    .description = "List the events that -e accepts, and whether this machine can count each one. "
                   "If you give a PATTERN, pmctop lists only the events that have that text in "
                   "their name or description. If PATTERN has the wildcard * or ?, pmctop instead "
                   "compares PATTERN with the whole name, as a shell does with file names.",
    .examples = "  pmctop events cache    List the events that concern caches\n"
                "  pmctop events 'L1*'    List the events whose names start with L1\n",
    .options = {COLUMN_OPTIONS, OPTION_EVENTS_DB, OPTION_ENGINE, OPTION_ASCII, OPTION_FORMAT,
                OPTION_OUTPUT, OPTION_PLAN, OPTION_CPU_MODEL},
    .operand = OPERAND_EVENT,
    .max_operands = 1,
    .print = print_events,
};
