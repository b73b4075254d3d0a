#include "view/cause_text.h"

#include "util/text.h"

static const struct {
    const char *words;
    const char *effect;
} causes[] = {
    [CAUSE_UNKNOWN] = {"unknown", NULL},
    [CAUSE_NEIGHBOUR] = {"neighbour", "It waited for a CPU"},
    [CAUSE_QUOTA] = {"quota", "It was throttled"},
    [CAUSE_IO] = {"I/O", "It was blocked"},
    [CAUSE_INTERRUPTS] = {"interrupts", "Interrupts had its CPUs"},
    [CAUSE_STEAL] = {"steal", "The hypervisor had its CPUs"},
    [CAUSE_CACHE] = {"cache", NULL},
};

const char *cause_words(enum cause_kind kind)
{
    return causes[kind].words;
}

const char *cause_evidence(const struct cause *cause)
{
    return cause->measured ? "measured" : "correlated";
}

const char *cause_effect(enum cause_kind kind)
{
    return causes[kind].effect;
}

void format_share(char *text, size_t size, struct value share)
{
    bool small = share.number >= 0.05 && share.number < 9.95;
    text_format(text, size, "%s%.*f%%", share.quality ? "~" : "", small, share.number);
}
