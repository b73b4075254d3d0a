#include "app/cmd/events.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "collect/event_probe.h"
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

void listing_add_encoding(struct buffer *out, const struct encoding *encoding)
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
        bool ascii = listing->options->view.ascii;
        buffer_format(out, "%-5s %-8s ", event->opens ? "yes" : "no", source);
        int used = unicode_fit(out, name, INT_MAX / 2, ascii);
        buffer_format(out, "%*s", MAX(40 - used, 2), "");
        unicode_fit(out, help, 160, ascii);
        buffer_add(out, "\n");
        return;
    }
    struct run_event described = {0};
    if (!event->opens)
        event_probe_try(&listing->setup->machine, event, &described);
    buffer_add(out, "{");
    json_text(out, "name", name);
    json_text(out, "source", source);
    json_text(out, "description", help);
    json_flag(out, "available", event->opens);
    json_text(out, "reason", described.reason[0] ? described.reason : NULL);
    listing_add_encoding(out, event->term_count == 1 ? &event->terms[0].encoding : NULL);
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
