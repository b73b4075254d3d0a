#include "output/report/incident_text.h"

#include "output/report/slowdowns.h"
#include "util/text.h"
#include "view/cause_text.h"

enum { INCIDENTS_IN_BRIEF = 3, VICTIMS_IN_BRIEF = 3, GAINS_MAX = 3, ANCESTORS_SHOWN = 3 };
enum { SENTENCE_SIZE = 1024, WHO_SIZE = 2 * NAME_SIZE };

/* The worst slowdown of each of an incident's victims. */
static struct list list_victims(const struct incident *incident)
{
    struct list victims = {0};
    for (size_t i = 0; i < incident->slowdowns.length; i++)
        if (incident_has_new_victim(incident, i))
            list_add(&victims, incident->slowdowns.items[i]);
    return victims;
}

/* "a", "a and b", or "a, b and 3 others" */
static void append_victims(char text[SENTENCE_SIZE], const struct list *victims)
{
    size_t named = victims->length > VICTIMS_IN_BRIEF ? VICTIMS_IN_BRIEF - 1 : victims->length;
    for (size_t i = 0; i < named; i++) {
        char who[WHO_SIZE];
        format_target(who, sizeof who, ((const struct slowdown_entry *)victims->items[i])->victim);
        const char *joint = i + 1 < victims->length ? ", " : " and ";
        text_append(text, SENTENCE_SIZE, "%s%s", i > 0 ? joint : "", who);
    }
    if (named < victims->length)
        text_append(text, SENTENCE_SIZE, " and %zu others", victims->length - named);
}

static void append_reason(char text[SENTENCE_SIZE], const struct slowdown_entry *slowdown)
{
    static const char *const reasons[] = {[CAUSE_NEIGHBOUR] = " took the CPU",
                                          [CAUSE_QUOTA] = "of a CPU quota",
                                          [CAUSE_IO] = "of waiting for I/O",
                                          [CAUSE_INTERRUPTS] = "interrupts took the CPU",
                                          [CAUSE_STEAL] = "the hypervisor took the CPU",
                                          [CAUSE_CACHE] = " loaded the cache"};
    char who[WHO_SIZE] = "";
    if (slowdown->suspect_count > 0)
        format_target(who, sizeof who, &slowdown->suspects[0].target);
    if (slowdown->cause.kind == CAUSE_UNKNOWN)
        text_append(text, SENTENCE_SIZE, ", and the recording does not show why.");
    else
        text_append(text, SENTENCE_SIZE, ", %sbecause %s%s.",
                    slowdown->cause.measured ? "" : "probably ", who,
                    reasons[slowdown->cause.kind]);
}

static void open_finding(struct page *page, const struct incident *incident,
                         const struct list *victims, size_t number)
{
    char start[CLOCK_TEXT_SIZE];
    char duration[FORMAT_SIZE];
    char text[SENTENCE_SIZE];
    page_format_time(page, start, incident->period.start);
    format_duration(duration, incident->period.end - incident->period.start);
    text_format(text, sizeof text, "%zu. At %s, for %s%s, ", number, start, duration,
                incident->ongoing ? " up to the end" : "");
    append_victims(text, victims);
    text_append(text, sizeof text,
                incident->explained->without_onset ? " ran slowly" : " slowed down");
    append_reason(text, incident->explained);
    page_open_finding(page, text);
}

static void tell_suffering(struct page *page, const struct slowdown_entry *slowdown)
{
    enum { USUAL, DURING };
    char text[SENTENCE_SIZE];
    char judged[2][FORMAT_SIZE];
    char cpu[2][FORMAT_SIZE];
    for (int i = USUAL; i <= DURING; i++) {
        struct value value = i == USUAL ? slowdown->judged.usual : slowdown->judged.during;
        if (slowdown->kind == SLOWDOWN_IPC)
            format_value(judged[i], UNIT_RATIO, value);
        else
            format_share(judged[i], FORMAT_SIZE, value);
        format_share(cpu[i], FORMAT_SIZE, i == USUAL ? slowdown->cpu.usual : slowdown->cpu.during);
    }
    format_target(text, sizeof text, slowdown->victim);
    if (slowdown->kind == SLOWDOWN_IPC)
        text_append(text, sizeof text, " had an IPC of %s, down from %s.", judged[DURING],
                    judged[USUAL]);
    else if (slowdown->kind == SLOWDOWN_CPU)
        text_append(text, sizeof text, " used %s of a CPU, down from %s.", judged[DURING],
                    judged[USUAL]);
    else if (slowdown->without_onset)
        text_append(text, sizeof text, " ran for %s of its busy time, and used %s of a CPU.",
                    judged[DURING], cpu[DURING]);
    else
        text_append(text, sizeof text,
                    " ran for %s of its busy time, down from %s. Its CPU use went from %s to %s.",
                    judged[DURING], judged[USUAL], cpu[USUAL], cpu[DURING]);
    page_note(page, NOTE_REMARK, "%s", text);
}

/* Victims of the same time can have different causes, so a cause says whose it is. */
static void tell_cause(struct page *page, const struct slowdown_entry *slowdown, bool names_victim)
{
    char cause[CAUSE_TEXT_SIZE];
    char who[WHO_SIZE] = "";
    if (slowdown->cause.kind == CAUSE_UNKNOWN)
        return;
    slowdown_format_cause(cause, slowdown);
    if (names_victim)
        format_target(who, sizeof who, slowdown->victim);
    bool has_shares = slowdown->suspect_count > 0 && slowdown->suspects[0].measured;
    page_note(page, NOTE_REMARK, "Cause%s%s: %s%s.", names_victim ? " for " : "", who, cause,
              has_shares ? " of its busy time" : "");
}

/* "cc1 (4130, root) under make under sh" */
static void append_started(char text[SENTENCE_SIZE], const struct view *view,
                           const struct new_process *started)
{
    const struct entity *process = started->busiest;
    text_append(text, SENTENCE_SIZE, "%.200s (%d, %s)", view_name(view, NULL, process),
                process->pid, process->user);
    for (unsigned left = started->generations; left > 0; left--) {
        process = process->parent;
        if (left <= ANCESTORS_SHOWN)
            text_append(text, SENTENCE_SIZE, " under %.200s", view_name(view, NULL, process));
    }
}

static void tell_started(struct page *page, const struct view *view,
                         const struct new_processes *started)
{
    char text[SENTENCE_SIZE] = "";
    for (size_t i = 0; i < started->length; i++) {
        text_append(text, sizeof text, i > 0 ? "; " : "");
        append_started(text, view, &started->items[i]);
    }
    if (*text)
        page_note(page, NOTE_REMARK, "Started just then: %s.", text);
}

static void tell_gains(struct page *page, const struct slowdown_entry *slowdown)
{
    char text[SENTENCE_SIZE] = "";
    char who[WHO_SIZE];
    for (size_t i = 0; i < MIN(slowdown->gains.gained, (size_t)GAINS_MAX); i++) {
        const struct function_change *change = &slowdown->gains.items[i];
        char shares[SIDES][FORMAT_SIZE];
        for (int side = 0; side < SIDES; side++)
            format_share(shares[side], FORMAT_SIZE, change->share[side]);
        text_append(text, sizeof text, "%s%.200s (%s to %s)", i > 0 ? ", " : "",
                    change->function->name, shares[BEFORE], shares[AFTER]);
    }
    format_target(who, sizeof who, slowdown->victim);
    if (*text)
        page_note(page, NOTE_REMARK, "Functions of %s that gained: %s.", who, text);
}

/* What started is known only for a slowdown that began with the incident. */
static const struct new_processes *started_with(const struct incident *incident)
{
    const struct slowdown_entry *first = incident->explained;
    for (size_t i = 0; i < incident->slowdowns.length; i++) {
        const struct slowdown_entry *slowdown = incident->slowdowns.items[i];
        if (slowdown->started.length > 0 &&
            (first->started.length == 0 || slowdown->start < first->start))
            first = slowdown;
    }
    return &first->started;
}

static void tell(struct page *page, const struct view *view, const struct incident *incident,
                 const struct list *victims, bool full)
{
    size_t told = full ? victims->length : MIN(victims->length, (size_t)VICTIMS_IN_BRIEF);
    for (size_t i = 0; i < told; i++)
        tell_suffering(page, victims->items[i]);
    tell_cause(page, incident->explained, victims->length > 1);
    for (size_t i = 0; full && i < told; i++)
        if (!slowdowns_share_cause(victims->items[i], incident->explained))
            tell_cause(page, victims->items[i], true);
    tell_started(page, view, started_with(incident));
    for (size_t i = 0; i < (full ? told : 1); i++)
        tell_gains(page, victims->items[i]);
}

static void write_for_scripts(struct page *page, const struct incident *incident,
                              const struct list *victims)
{
    const struct new_processes *started = started_with(incident);
    page_open_row(page);
    page_time(page, FOR_SCRIPTS("start"), incident->period.start);
    page_duration(page, FOR_SCRIPTS("duration"), incident->period.end - incident->period.start);
    page_flag(page, FOR_SCRIPTS("ongoing"), incident->ongoing);
    page_open_table(page, FOR_SCRIPTS("victims"));
    for (size_t i = 0; i < victims->length; i++)
        page_target(page, FOR_SCRIPTS(""),
                    ((const struct slowdown_entry *)victims->items[i])->victim);
    page_close_table(page, NULL);
    slowdown_write_cause(page, incident->explained);
    page_open_table(page, FOR_SCRIPTS("started"));
    for (const struct new_process *item = started->items; item < started->items + started->length;
         item++) {
        page_open_row(page);
        page_target(page, FOR_SCRIPTS("who"), &(struct target){.entity = new_process_root(item)});
        page_target(page, FOR_SCRIPTS("busiest"), &(struct target){.entity = item->busiest});
        page_close_row(page);
    }
    page_close_table(page, NULL);
    page_open_table(page, FOR_SCRIPTS("slowdowns"));
    for (size_t i = 0; i < incident->slowdowns.length; i++)
        slowdown_write_row(page, incident->slowdowns.items[i]);
    page_close_table(page, NULL);
    page_close_row(page);
}

void incidents_write(struct page *page, const struct view *view, const struct incidents *incidents,
                     const struct report_charts *charts, bool full)
{
    size_t told = full ? incidents->length : MIN(incidents->length, (size_t)INCIDENTS_IN_BRIEF);
    page_open_table(page, FOR_SCRIPTS("incidents"));
    for (size_t i = 0; i < told; i++) {
        struct list victims = list_victims(&incidents->items[i]);
        write_for_scripts(page, &incidents->items[i], &victims);
        list_free(&victims);
    }
    page_close_table(page, NULL);
    for (size_t i = 0; i < told; i++) {
        const struct incident *incident = &incidents->items[i];
        struct list victims = list_victims(incident);
        open_finding(page, incident, &victims, i + 1);
        tell(page, view, incident, &victims, full);
        if (charts && i < charts->length)
            page->writer->chart(page, &charts->incidents[i], incidents);
        page_close_finding(page);
        list_free(&victims);
    }
    if (told > 0)
        page_note(page, NOTE_CONCLUSION,
                  "%sBusy time is the time spent running, waiting for a CPU, or blocked on I/O.",
                  told < incidents->length ? "These are the worst. " : "");
}
