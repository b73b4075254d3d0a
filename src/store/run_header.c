#include "store/run_header.h"

#include <string.h>

#include "store/recorded_events.h"
#include "store/section.h"
#include "util/text.h"

enum { KERNEL_LEVEL = 1, PER_CPU = 2, NARROW = 4, LAUNCHED = 8, IDLE = 16, SECTIONS = 32 };

#define READ_TEXT(in, field) text_copy(field, sizeof(field), varint_read_text(in))

/* For the texts that pmctop generates, which are later printed without escaping. */
#define READ_ASCII(in, field) read_ascii(in, field, sizeof(field))

static void read_ascii(struct varint_reader *in, char *text, size_t size)
{
    text_copy(text, size, varint_read_text(in));
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

static void write_event(struct buffer *out, const struct run_event *event)
{
    const char *texts[] = {event->name,  event->bound_to, event->native,
                           event->cache, event->encoding, event->reason};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        varint_write_text(out, texts[i]);
    varint_write(out, event->in_nanoseconds);
    varint_write(out, event->quality);
}

static void read_event(struct varint_reader *in, struct run_event *event)
{
    READ_TEXT(in, event->name);
    READ_ASCII(in, event->bound_to);
    READ_ASCII(in, event->native);
    READ_ASCII(in, event->cache);
    READ_ASCII(in, event->encoding);
    READ_ASCII(in, event->reason);
    event->in_nanoseconds = varint_read(in) & 1;
    event->quality = (unsigned)varint_read(in) & QUALITY_UNKNOWN;
    in->failed |= !name_is_plain(event->name);
}

void run_header_write(struct buffer *out, const struct run_header *header)
{
    const struct run *run = &header->run;
    const char *texts[] = {run->host, run->engine, run->polling, run->fallback,
                           header->command_line};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        varint_write_text(out, texts[i]);
    varint_write(out, (unsigned)(KERNEL_LEVEL * run->kernel_level | PER_CPU * run->per_cpu |
                                 NARROW * run->partial_scope | LAUNCHED * header->launched |
                                 IDLE * header->idle));
    varint_write(out, run->discovery);
    varint_write(out, run->cpus);
    varint_write(out, (uint64_t)header->interval);
    varint_write(out, run->event_count);
    varint_write(out, header->user_events);
    for (size_t i = 0; i < run->event_count; i++)
        write_event(out, &run->events[i]);
    varint_write(out, run->notice_count);
    for (size_t i = 0; i < run->notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run->notices[i]);
        varint_write_text(out, line);
    }
    varint_write(out, header->machine.length);
    for (size_t i = 0; i < header->machine.length; i++) {
        varint_write_text(out, header->machine.facts[i].key);
        varint_write_text(out, header->machine.facts[i].text);
    }
}

/* Format 1 stores only the text of a notice, so the notice's code is derived from its first words.
 */
static struct notice read_notice(struct varint_reader *in)
{
    const char *line = varint_read_text(in);
    bool of_events =
        strstr(line, "Cannot count ") == line || strstr(line, "No hardware counters") == line;
    return notice_parse(of_events ? NOTICE_MISSING_EVENTS : NOTICE_OTHER, line);
}

/* Drops any facts beyond FACTS_MAX, which a later version may have written. */
static void read_facts(struct varint_reader *in, struct machine_info *environment)
{
    for (uint64_t left = varint_read(in); left > 0 && !in->failed; left--) {
        struct fact fact;
        READ_TEXT(in, fact.key);
        READ_TEXT(in, fact.text);
        if (environment->length < FACTS_MAX && name_is_plain(fact.key))
            environment->facts[environment->length++] = fact;
    }
}

bool run_header_read(struct run_header *header, struct varint_reader *in)
{
    struct run *run = &header->run;
    memset(header, 0, sizeof *header);
    READ_TEXT(in, run->host);
    READ_ASCII(in, run->engine);
    READ_ASCII(in, run->polling);
    READ_TEXT(in, run->fallback);
    READ_TEXT(in, header->command_line);
    uint64_t flags = varint_read(in);
    run->kernel_level = flags & KERNEL_LEVEL;
    run->per_cpu = flags & PER_CPU;
    run->partial_scope = flags & NARROW;
    header->launched = flags & LAUNCHED;
    header->idle = flags & IDLE;
    run->discovery = (enum discovery)varint_read_up_to(in, DISCOVERY_SCAN);
    run->cpus = (unsigned)varint_read_up_to(in, UINT16_MAX);
    header->interval = (int64_t)varint_read_up_to(in, DAY);
    run->event_count = (size_t)varint_read_up_to(in, EVENTS_MAX);
    header->user_events = (size_t)varint_read_up_to(in, run->event_count - 1);
    for (size_t i = 0; i < run->event_count; i++)
        read_event(in, &run->events[i]);
    run->notice_count = (size_t)varint_read_up_to(in, NOTICES_MAX);
    for (size_t i = 0; i < run->notice_count; i++)
        run->notices[i] = read_notice(in);
    read_facts(in, &header->machine);
    /* No section of a run header has a meaning yet. */
    while (flags & SECTIONS && section_read(in, &(struct varint_reader){0}) != SECTION_TAG_END)
        continue;
    return !in->failed && run_find_event(run, "task_clock") == EVENT_TASK_CLOCK;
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
