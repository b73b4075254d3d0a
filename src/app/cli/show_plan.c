#include "app/cli/show_plan.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/encoding_json.h"
#include "collect/event_probe.h"
#include "output/json_writer.h"
#include "util/alloc.h"
#include "util/unicode.h"

/* Returns the name of the slot's event, or the native name if the slot is one term of a sum. */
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
        encoding_json_write(out, &plan->slots[i].encoding);
        buffer_add(out, "}");
    }
    buffer_add(out, "]");
    json_open(out, "not_counted");
}

static bool add_plan(struct buffer *out, struct setup *setup, const struct options *options,
                     struct event_mask wanted, struct run *run, struct error *error)
{
    const struct event_set *events = &setup->events;
    bool as_text = options->format->medium == MEDIUM_TABLE;
    struct event_mask countable = event_probe_all(&setup->machine, events, run);
    event_probe_describe(&setup->machine, events, countable, run);
    bool by_file = !setup->machine.has_pmu && setup->resolver.file.length > 0;
    for (size_t i = 0; by_file && i < events->length; i++)
        if (!events->events[i].why_unsupported[0] && events->events[i].terms[0].encoding.hardware)
            event_mask_add(&countable, i);
    struct plan plan;
    if (!event_probe_plan(&setup->machine, events, event_mask_and(wanted, countable),
                          strcmp(options->engine, "papi") == 0, &plan, error))
        return false;
    (as_text ? add_groups_as_text : add_groups_as_json)(out, setup, &plan);
    FOR_EACH_EVENT (i, wanted) {
        if (event_mask_has(countable, i) || !run->events[i].quality)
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

bool show_plan(struct buffer *out, struct setup *setup, const struct options *options,
               struct error *error)
{
    struct view *view = xmalloc(sizeof *view);
    struct run *run = xcalloc(1, sizeof *run);
    const struct view_options *shown = &options->view;
    bool events_only = shown->user_events > 0 && !shown->screen && !shown->columns;
    bool ok = view_init(view, shown, MEDIUM_DATA, &setup->registry, error) &&
              add_plan(out, setup, options,
                       events_only ? view->named_events : view_detail(view).events, run, error);
    free(view);
    free(run);
    return ok;
}
