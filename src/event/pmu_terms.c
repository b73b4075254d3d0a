#include "event/pmu_terms.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_SIZE = 256 };

struct pmu {
    struct pmu_sysfs *sysfs;
    const struct core_pmus *cores;
    const char *name;
};

/* A file such as "energy.scale" is an attribute of an event, not an event. */
static bool is_event(const char *file)
{
    static const char *const endings[] = {".scale", ".unit", ".per-pkg", ".snapshot"};
    const char *dot = strrchr(file, '.');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcmp(dot, endings[i]) == 0)
            return false;
    return true;
}

/* Reads the file called `name`, in any spelling. Offers the folder's names to `nearest`. */
static bool read_by_name(const struct pmu *pmu, const char *folder_name, const char *name,
                         char text[TEXT_SIZE], struct nearest *nearest)
{
    struct dir_list folder = pmu_sysfs_list(pmu->sysfs, pmu->name, folder_name);
    bool found = false;
    for (int i = 0; !found && i < folder.length; i++) {
        const char *file = folder.entries[i]->d_name;
        found = name_equal(file, name) &&
                pmu_sysfs_read(pmu->sysfs, pmu->name, folder_name, file, text, TEXT_SIZE);
        if (nearest && is_event(file))
            nearest_offer(nearest, file);
    }
    pmu_sysfs_free_list(folder);
    return found;
}

/* `format` looks like "config:0-7,32-35". The low bits of the value go to the first range. */
static bool set_field(const char *format, const char *term, uint64_t value,
                      struct encoding *encoding, struct error *error)
{
    static const char *const names[] = {"config:", "config1:", "config2:"};
    uint64_t *words[] = {&encoding->config, &encoding->config1, &encoding->config2};
    size_t word = 0;
    while (word < COUNT_OF(names) && strncmp(format, names[word], strlen(names[word])) != 0)
        word++;
    if (word == COUNT_OF(names))
        return error_usage(error, "%s is in %s, which pmctop cannot set", term, format);
    const char *list = format + strlen(names[word]);
    unsigned bits = 0;
    for (unsigned long first, last; pmu_sysfs_next_range(&list, &first, &last);) {
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, bits++, value >>= 1)
            *words[word] = (*words[word] & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value == 0 ||
           error_usage(error, "the value of %s is too large: it has %u bits", term, bits);
}

static bool parse_value(const char *text, int base, uint64_t *value)
{
    char *end;
    errno = 0;
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    *value = strtoull(text, &end, hex ? 16 : base);
    return name_is_plain(text) && text[0] != '-' && end > text && !*end && errno == 0;
}

/* The kernel gives some events a scale factor, such as Intel's topdown slots. */
static void read_scale(const struct pmu *pmu, const char *name, struct event *event)
{
    char file[SPEC_SIZE];
    char text[TEXT_SIZE];
    uint64_t scale;
    text_format(file, sizeof file, "%s.scale", name);
    if (!read_by_name(pmu, "events", file, text, NULL))
        return;
    if (text_to_unsigned(text, 1024, &scale))
        event->terms[0].weight = (int)scale;
    else if (!event->why_unsupported[0])
        event_mark_unsupported(event, "it is a measure with a scale, and no count");
}

/* Encodes one term. If the term names an event, this puts that event's terms in `alias` instead. */
static bool encode_term(const struct pmu *pmu, char *term, struct event *event,
                        char alias[TEXT_SIZE], struct error *error)
{
    struct encoding *encoding = &event->terms[0].encoding;
    char *text = term;
    strsep(&text, "=");
    term[strcspn(term, " ")] = '\0';
    text = text ? text + strspn(text, " ") : NULL;
    uint64_t value = 1;
    char format[TEXT_SIZE];
    struct nearest nearest = {.typed = term};
    if (text && name_equal(term, "name")) {
        name_to_key(event->name, text);
        return true;
    }
    if (text && !parse_value(text, 10, &value))
        return error_usage(error, "%s needs a number such as 12 or 0xc, not '%s'", term, text);
    if (name_equal(term, "config") || name_equal(term, "config1") || name_equal(term, "config2")) {
        text_format(format, sizeof format, "config%s:0-63", term + strlen("config"));
        return set_field(format, term, value, encoding, error);
    }
    if (read_by_name(pmu, "format", term, format, &nearest))
        return set_field(format, term, value, encoding, error);
    if (!text && is_event(term) && read_by_name(pmu, "events", term, alias, &nearest)) {
        read_scale(pmu, term, event);
        return true;
    }
    if (!text && term[0] == 'r' && parse_value(term + 1, 16, &encoding->config))
        return true;
    nearest_offer(&nearest, "config");
    return error_usage(error, "%s has no term '%s'%s", pmu->name, term,
                       nearest_suggestion(&nearest));
}

static bool encode_terms(const struct pmu *pmu, const char *terms, struct event *event,
                         struct error *error)
{
    char term[SPEC_SIZE];
    while (text_next_item(&terms, ",", term, sizeof term)) {
        char alias[TEXT_SIZE] = "";
        char nested[TEXT_SIZE];
        if (!encode_term(pmu, term, event, alias, error))
            return false;
        for (const char *rest = alias; text_next_item(&rest, ",", term, sizeof term);)
            if (!encode_term(pmu, term, event, nested, error))
                return false;
    }
    return true;
}

static bool fail_unknown_pmu(struct pmu_sysfs *sysfs, const char *name, struct error *error)
{
    struct nearest nearest = {.typed = name};
    struct dir_list folder = pmu_sysfs_list(sysfs, ".", ".");
    nearest_offer(&nearest, "cpu");
    for (int i = 0; i < folder.length; i++)
        nearest_offer(&nearest, folder.entries[i]->d_name);
    pmu_sysfs_free_list(folder);
    return error_usage(error, "no PMU is called '%s'%s", name, nearest_suggestion(&nearest));
}

static bool encode_for_pmu(const struct pmu *pmu, const char *terms, struct event *event,
                           struct error *error)
{
    char cpus[8];
    struct encoding *encoding = event_use_one_counter(event);
    if (!pmu_sysfs_read_type(pmu->sysfs, pmu->name, &encoding->type))
        return fail_unknown_pmu(pmu->sysfs, pmu->name, error);
    encoding->hardware = core_pmus_index(pmu->cores, pmu->name) >= 0;
    encoding->only_pmu =
        encoding->hardware && core_pmus_are_hybrid(pmu->cores) ? encoding->type : 0;
    if (!encoding->hardware &&
        pmu_sysfs_read(pmu->sysfs, pmu->name, ".", "cpumask", cpus, sizeof cpus))
        event_mark_unsupported(event, REASON_UNCORE);
    return encode_terms(pmu, terms, event, error);
}

/* One counter stands for all kinds of core, so the terms must mean the same bits on each. */
static bool encode_for_cores(struct pmu_sysfs *sysfs, const struct core_pmus *cores,
                             const char *terms, struct event *event, struct error *error)
{
    struct encoding *encoding = &event->terms[0].encoding;
    struct encoding first = {0};
    for (size_t kind = 0; kind < cores->length; kind++) {
        if (!encode_for_pmu(&(struct pmu){sysfs, cores, cores->kinds[kind].name}, terms, event,
                            error))
            return false;
        encoding->type = core_pmus_are_hybrid(cores) ? PERF_TYPE_RAW : encoding->type;
        encoding->only_pmu = 0;
        if (kind > 0 && !encoding_equal(&first, encoding))
            return error_usage(
                error, "it differs between this CPU's kinds of core; name one, as in %s/%s/",
                cores->kinds[0].name, terms);
        first = *encoding;
    }
    return true;
}

bool pmu_terms_encode(const struct core_pmus *cores, const char *pmu, const char *terms,
                      struct event *event, struct error *error)
{
    char name[NAME_SIZE];
    name_normalize(name, pmu);
    if (cores->length == 0 && (strncmp(name, "cpu", 3) == 0 || strncmp(name, "armv", 4) == 0)) {
        event_mark_unsupported(event, "this machine has no PMU");
        return true;
    }
    struct pmu_sysfs sysfs = {.devices = cores->devices};
    int kind = core_pmus_index(cores, name);
    struct pmu named = {&sysfs, cores, kind < 0 ? pmu : cores->kinds[kind].name};
    bool encoded = strcmp(name, "cpu") == 0 ? encode_for_cores(&sysfs, cores, terms, event, error)
                                            : encode_for_pmu(&named, terms, event, error);
    return pmu_sysfs_check(&sysfs, error) && encoded;
}

enum lookup pmu_terms_resolve_alias(const struct core_pmus *cores, const char *name,
                                    struct event *event, struct error *error)
{
    struct pmu_sysfs sysfs = {.devices = cores->devices};
    enum lookup lookup = LOOKUP_UNKNOWN;
    for (size_t kind = 0; kind < cores->length && lookup == LOOKUP_UNKNOWN; kind++) {
        char text[TEXT_SIZE];
        struct pmu pmu = {&sysfs, cores, cores->kinds[kind].name};
        if (!read_by_name(&pmu, "events", name, text, NULL))
            continue;
        lookup = encode_for_cores(&sysfs, cores, name, event, error) ? LOOKUP_FOUND : LOOKUP_WRONG;
        if (lookup == LOOKUP_WRONG)
            error_usage(
                error,
                "it is not the same on all of this CPU's kinds of core; name one, as in %s/%s/",
                pmu.name, name);
    }
    return pmu_sysfs_check(&sysfs, error) ? lookup : LOOKUP_WRONG;
}

bool pmu_terms_list(const struct core_pmus *cores, const struct lister *lister, struct error *error)
{
    struct pmu_sysfs sysfs = {.devices = cores->devices};
    struct dir_list pmus = pmu_sysfs_list(&sysfs, ".", ".");
    for (int i = 0; i < pmus.length; i++) {
        const char *pmu = pmus.entries[i]->d_name;
        struct dir_list events = pmu_sysfs_list(&sysfs, pmu, "events");
        for (int j = 0; j < events.length; j++) {
            const char *file = events.entries[j]->d_name;
            char name[SPEC_SIZE];
            char terms[TEXT_SIZE];
            text_format(name, sizeof name, "%s/%s/", pmu, file);
            if (is_event(file) && pmu_sysfs_read(&sysfs, pmu, "events", file, terms, sizeof terms))
                lister->take(lister->context, name, "sysfs", terms);
        }
        pmu_sysfs_free_list(events);
    }
    pmu_sysfs_free_list(pmus);
    return pmu_sysfs_check(&sysfs, error);
}
