#include "store/run_header.h"

#include <string.h>

#include "store/recorded_events.h"
#include "util/text.h"

enum { KERNEL_LEVEL = 1, PER_CPU = 2, NARROW = 4, LAUNCHED = 8, IDLE = 16 };

#define GET_TEXT(wire, field) text_copy(field, sizeof(field), wire_get_text(wire))

/* For the texts that pmctop makes itself, and so prints as they are. */
#define GET_ASCII(wire, field) get_ascii(wire, field, sizeof(field))

static void get_ascii(struct wire *wire, char *text, size_t size)
{
    text_copy(text, size, wire_get_text(wire));
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

static void write_event(struct buffer *out, const struct run_event *event)
{
    const char *texts[] = {event->name,  event->bound_to, event->native,
                           event->cache, event->encoding, event->reason};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_put_text(out, texts[i]);
    wire_put(out, event->in_nanoseconds);
    wire_put(out, event->quality);
}

static void read_event(struct wire *wire, struct run_event *event)
{
    GET_TEXT(wire, event->name);
    GET_ASCII(wire, event->bound_to);
    GET_ASCII(wire, event->native);
    GET_ASCII(wire, event->cache);
    GET_ASCII(wire, event->encoding);
    GET_ASCII(wire, event->reason);
    event->in_nanoseconds = wire_get(wire) & 1;
    event->quality = (unsigned)wire_get(wire) & QUALITY_UNKNOWN;
    wire->failed |= !name_is_plain(event->name);
}

void run_header_write(struct buffer *out, const struct run_header *header)
{
    const struct run *run = &header->run;
    const char *texts[] = {run->host, run->engine, run->polling, run->fallback,
                           header->command_line};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_put_text(out, texts[i]);
    wire_put(out,
             (unsigned)(KERNEL_LEVEL * run->kernel_level | PER_CPU * run->per_cpu |
                        NARROW * run->narrow | LAUNCHED * header->launched | IDLE * header->idle));
    wire_put(out, run->discovery);
    wire_put(out, run->cpus);
    wire_put(out, (uint64_t)header->interval);
    wire_put(out, run->event_count);
    wire_put(out, header->user_events);
    for (size_t i = 0; i < run->event_count; i++)
        write_event(out, &run->events[i]);
    wire_put(out, run->notice_count);
    for (size_t i = 0; i < run->notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run->notices[i]);
        wire_put_text(out, line);
    }
    wire_put(out, header->environment.length);
    for (size_t i = 0; i < header->environment.length; i++) {
        wire_put_text(out, header->environment.facts[i].key);
        wire_put_text(out, header->environment.facts[i].text);
    }
}

/* A later version may know more facts than there is room for. */
/* Format 1 stores only the line of a notice, so the words that it was written with give the code.
 */
static struct notice read_notice(struct wire *wire)
{
    const char *line = wire_get_text(wire);
    bool of_events =
        strstr(line, "Cannot count ") == line || strstr(line, "No hardware counters") == line;
    return notice_parse(of_events ? NOTICE_MISSING_EVENTS : NOTICE_OTHER, line);
}

static void read_facts(struct wire *wire, struct machine_info *environment)
{
    for (uint64_t left = wire_get(wire); left > 0 && !wire->failed; left--) {
        struct fact fact;
        GET_TEXT(wire, fact.key);
        GET_TEXT(wire, fact.text);
        if (environment->length < FACTS_MAX && name_is_plain(fact.key))
            environment->facts[environment->length++] = fact;
    }
}

bool run_header_read(struct run_header *header, struct wire *wire)
{
    struct run *run = &header->run;
    memset(header, 0, sizeof *header);
    GET_TEXT(wire, run->host);
    GET_ASCII(wire, run->engine);
    GET_ASCII(wire, run->polling);
    GET_TEXT(wire, run->fallback);
    GET_TEXT(wire, header->command_line);
    uint64_t flags = wire_get(wire);
    run->kernel_level = flags & KERNEL_LEVEL;
    run->per_cpu = flags & PER_CPU;
    run->narrow = flags & NARROW;
    header->launched = flags & LAUNCHED;
    header->idle = flags & IDLE;
    run->discovery = (enum discovery)wire_get_up_to(wire, DISCOVERY_SCAN);
    run->cpus = (unsigned)wire_get_up_to(wire, UINT16_MAX);
    header->interval = (int64_t)wire_get_up_to(wire, DAY);
    run->event_count = (size_t)wire_get_up_to(wire, EVENTS_MAX);
    header->user_events = (size_t)wire_get_up_to(wire, run->event_count - 1);
    for (size_t i = 0; i < run->event_count; i++)
        read_event(wire, &run->events[i]);
    run->notice_count = (size_t)wire_get_up_to(wire, NOTICES_MAX);
    for (size_t i = 0; i < run->notice_count; i++)
        run->notices[i] = read_notice(wire);
    read_facts(wire, &header->environment);
    return !wire->failed && run_find_event(run, "task_clock") == EVENT_TASK_CLOCK;
}

void run_header_select(struct run_header *header, const struct run_header *recorded,
                       const struct run *all, const struct event_set *events,
                       int sources[EVENTS_MAX])
{
    *header = *recorded;
    header->run.event_count = events->length;
    header->user_events = MIN(recorded->user_events, events->length - 1);
    for (size_t i = 0; i < events->length; i++) {
        const struct event *event = &events->events[i];
        struct run_event *selected = &header->run.events[i];
        char key[NAME_SIZE];
        name_to_key(key, event->spec);
        int meant = run_find_event(all, key);
        sources[i] = meant < 0 ? -1 : recorded_events_find(&recorded->run, &all->events[meant]);
        if (sources[i] >= 0) {
            *selected = recorded->run.events[sources[i]];
            text_copy(selected->bound_to, sizeof selected->bound_to, all->events[meant].bound_to);
        } else if (meant >= 0) {
            *selected = all->events[meant];
            selected->quality = QUALITY_NOT_ATTACHED;
            text_copy(selected->reason, sizeof selected->reason, "it was not recorded in this run");
        } else {
            *selected = (struct run_event){.in_nanoseconds = event_is_time(event),
                                           .quality = QUALITY_NOT_ATTACHED,
                                           .reason = "it was not recorded"};
            text_copy(selected->native, sizeof selected->native, event->spec);
        }
        text_copy(selected->name, sizeof selected->name, event->name);
        if (event->bound)
            text_copy(selected->bound_to, sizeof selected->bound_to, event->spec);
    }
}
