#include "app/listing.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "counter/catalog.h"
#include "output/json_writer.h"
#include "util/text.h"
#include "util/unicode.h"

struct listing {
    struct buffer *out;
    const struct setup *setup;
    const struct options *options;
    size_t matches;
};

/* With a wildcard, of the whole name; else a part of the name or of the description. */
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

static void add_hex(struct buffer *out, const char *key, const struct encoding *encoding,
                    uint64_t value)
{
    char text[24];
    text_format(text, sizeof text, "0x%" PRIx64, value);
    json_text(out, key, encoding ? text : NULL);
}

/* An event that is no single counter has no type and no config. */
static void add_encoding(struct buffer *out, const struct encoding *encoding)
{
    json_key(out, "type");
    buffer_format(out, encoding ? "%" PRIu32 : "null", encoding ? encoding->type : 0);
    add_hex(out, "config", encoding, encoding ? encoding->config : 0);
    add_hex(out, "config1", encoding, encoding ? encoding->config1 : 0);
    add_hex(out, "config2", encoding, encoding ? encoding->config2 : 0);
}

/* An event of the file is listed as the file has it, even where another source has its name. */
static void resolve_listed(const struct setup *setup, const char *name, const char *source,
                           struct event *event)
{
    const struct cores *cores = &setup->machine.cores;
    bool in_file = strcmp(source, "file") == 0;
    char spec[SPEC_SIZE];
    struct error error;
    struct resolver resolver = setup->resolver;
    if (!in_file)
        resolver.file = (struct perfmon){0};
    if (strcmp(source, "config") != 0)
        resolver.choices = NULL;
    if (in_file && cores_are_hybrid(cores))
        text_format(spec, sizeof spec, "%s/%s/", cores->kinds[0].name, name);
    else
        text_copy(spec, sizeof spec, name);
    enum lookup lookup = resolve_lookup(&resolver, spec, event, &error);
    if (lookup != LOOKUP_FOUND) {
        *event = (struct event){0};
        text_copy(event->obstacle, sizeof event->obstacle,
                  lookup == LOOKUP_WRONG ? error.message : "it cannot be encoded");
    }
}

static void add_event(struct listing *listing, const char *name, const char *source,
                      const char *help, const struct event *event)
{
    struct buffer *out = listing->out;
    listing->matches++;
    if (listing->options->format->medium == MEDIUM_TABLE) {
        bool ascii = listing->options->view.ascii || !unicode_locale();
        buffer_format(out, "%-5s %-8s ", event->opens ? "yes" : "no", source);
        int used = unicode_fit(out, name, INT_MAX / 2, ascii);
        buffer_format(out, "%*s", MAX(40 - used, 2), "");
        unicode_fit(out, help, 160, ascii);
        buffer_add(out, "\n");
        return;
    }
    struct run_event described = {0};
    if (!event->opens)
        catalog_try(&listing->setup->machine, event, &described);
    buffer_add(out, "{");
    json_text(out, "name", name);
    json_text(out, "source", source);
    json_text(out, "description", help);
    json_flag(out, "available", event->opens);
    json_text(out, "reason", described.reason[0] ? described.reason : NULL);
    add_encoding(out, event->term_count == 1 ? &event->terms[0].encoding : NULL);
    buffer_add(out, "}\n");
}

static void on_name(void *context, const char *name, const char *source, const char *help)
{
    struct listing *listing = context;
    struct event event;
    const char *pattern = listing->options->operands[0];
    if (pattern && !matches(pattern, name, help))
        return;
    resolve_listed(listing->setup, name, source, &event);
    add_event(listing, name, source, help, &event);
}

/* A pattern that matches no name may be an event itself, such as r01c2 or cycles:u. */
bool listing_events(struct buffer *out, struct setup *setup, const struct options *options,
                    struct error *error)
{
    struct listing listing = {out, setup, options, 0};
    struct event event;
    if (options->format->medium == MEDIUM_TABLE)
        buffer_format(out, "%-5s %-8s %-40s%s\n", "OPENS", "SOURCE", "NAME", "DESCRIPTION");
    if (!resolve_list(&setup->resolver, true, &(struct lister){on_name, &listing}, error))
        return false;
    if (listing.matches > 0 || !options->operands[0])
        return true;
    if (!resolve_event(&setup->resolver, options->operands[0], &event, error))
        return false;
    add_event(&listing, options->operands[0], "typed", event.help, &event);
    return true;
}

/* The event that a slot is for; or for a part of a sum, the slot's own name. */
static const char *name_of_slot(const struct event_set *events, const struct plan *plan,
                                size_t slot)
{
    for (size_t i = 0; i < events->length; i++)
        if (plan->events[i].term_count == 1 &&
            plan->events[i].terms[0].slot == plan->slots[slot].original)
            return events->events[i].name;
    return plan->slots[slot].encoding.native;
}

static void add_groups_as_text(struct buffer *out, const struct setup *setup,
                               const struct plan *plan)
{
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        if (i == plan->hardware_slots)
            buffer_add(out, "Always counted, without the PMU:\n");
        else if (i == 0 || slot->group != slot[-1].group)
            buffer_format(out, "Group %zu:\n", slot->group + 1);
        buffer_add(out, "  ");
        int used = unicode_fit(out, name_of_slot(&setup->events, plan, i), INT_MAX / 2, true);
        buffer_format(out, "%*stype %" PRIu32 ", config 0x%" PRIx64, MAX(40 - used, 2), "",
                      slot->encoding.type, slot->encoding.config);
        if (slot->encoding.config1)
            buffer_format(out, ", config1 0x%" PRIx64, slot->encoding.config1);
        buffer_add(out, slot->original != i ? "; again, for a ratio in this group\n" : "\n");
    }
    if (plan->hardware_groups > 1)
        buffer_format(out, "The %zu groups take turns, so their counts are estimates.\n",
                      plan->hardware_groups);
    else if (plan->hardware_groups == 1)
        buffer_add(out, "All are counted at the same time.\n");
    if (plan->hardware_groups > 0 && setup->machine.watchdog)
        buffer_add(out, "The NMI watchdog holds a counter, and that is allowed for.\n");
    if (plan->hardware_groups > 0 && !setup->machine.has_pmu)
        buffer_add(out, "This machine has no PMU: the plan goes by the event file alone.\n");
}

static void add_groups_as_json(struct buffer *out, const struct setup *setup,
                               const struct plan *plan)
{
    buffer_add(out, "{");
    json_flag(out, "multiplexed", plan->hardware_groups > 1);
    json_flag(out, "watchdog", setup->machine.watchdog);
    json_key(out, "counters");
    buffer_add(out, "[");
    for (size_t i = 0; i < plan->slot_count; i++) {
        json_separate(out);
        buffer_add(out, "{");
        json_text(out, "name", name_of_slot(&setup->events, plan, i));
        json_key(out, "group");
        buffer_format(out, i < plan->hardware_slots ? "%zu" : "null", plan->slots[i].group + 1);
        json_flag(out, "repeat", plan->slots[i].original != i);
        add_encoding(out, &plan->slots[i].encoding);
        buffer_add(out, "}");
    }
    buffer_add(out, "]");
    json_open(out, "not_counted");
}

static bool add_plan(struct buffer *out, struct setup *setup, const struct options *options,
                     uint64_t wanted, struct run *run, struct error *error)
{
    const struct event_set *events = &setup->events;
    bool as_text = options->format->medium == MEDIUM_TABLE;
    uint64_t countable = catalog_probe(&setup->machine, events, run);
    catalog_describe(&setup->machine, events, countable, run);
    bool by_file = !setup->machine.has_pmu && setup->resolver.file.length > 0;
    for (size_t i = 0; by_file && i < events->length; i++)
        countable |= !events->events[i].obstacle[0] && events->events[i].terms[0].encoding.hardware
                         ? EVENT_BIT(i)
                         : 0;
    struct plan plan;
    if (!catalog_plan(&setup->machine, events, wanted & countable,
                      strcmp(options->engine, "papi") == 0, &plan, error))
        return false;
    (as_text ? add_groups_as_text : add_groups_as_json)(out, setup, &plan);
    for (size_t i = 0; i < events->length; i++) {
        if (!(wanted & ~countable & EVENT_BIT(i)) || !run->events[i].quality)
            continue;
        if (as_text)
            buffer_format(out, "Not counted: %s, since %s.\n", run->events[i].name,
                          run->events[i].reason);
        else
            json_text(out, run->events[i].name, run->events[i].reason);
    }
    buffer_add(out, as_text ? "" : "}}\n");
    return true;
}

/* With -e alone, of just those events; else of all that a run with these options would count. */
bool listing_plan(struct buffer *out, struct setup *setup, const struct options *options,
                  struct error *error)
{
    struct view *view = malloc(sizeof *view);
    struct run *run = calloc(1, sizeof *run);
    const struct view_options *shown = &options->view;
    bool alone = shown->user_events > 0 && !shown->screen && !shown->columns;
    bool done = (view && run) || error_no_memory(error);
    done = done && view_init(view, shown, MEDIUM_DATA, &setup->glossary, error) &&
           add_plan(out, setup, options, alone ? view->named_events : view_detail(view).events, run,
                    error);
    free(view);
    free(run);
    return done;
}
