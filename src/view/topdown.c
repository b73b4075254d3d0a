#include "view/topdown.h"

#include <math.h>

#include "util/text.h"

/* clang-format off */
static const struct {
    const char *formula;
    const char *event;
    const char *word;
    char letter;
    const char *finding; /* the percentage goes between this and `detail` */
    const char *detail;
} specs[SHARES] = {
    [SHARE_FRONTEND] = {"frontend_bound_percent", "frontend_bound_slots", "frontend", 'F', "The front end limits it",
        "wait for instructions, so look next at L1I/ki and ITLB/ki on the cache and tlb screens"},
    [SHARE_SPECULATION] = {"bad_speculation_percent", "bad_speculation_slots", "speculation", 'S', "Bad speculation limits it",
        "do work that is thrown away, so look next at the branches screen"},
    [SHARE_MEMORY] = {"memory_bound_percent", "memory_bound_slots", "memory", 'M', "Memory limits it",
        "wait for the caches or for memory, so look next at the cache and tlb screens"},
    [SHARE_BACKEND] = {"backend_bound_percent", "backend_bound_slots", "backend", 'B', "The back end limits it",
        "wait for data or an execution unit, so look next at the cache and tlb screens"},
    [SHARE_RETIRING] = {"retiring_percent", "retiring_slots", "none", 'R', "Nothing stalls it much",
        "do useful work, so to make it faster, make it run fewer instructions"},
};
/* clang-format on */

const char *topdown_formula_name(enum share share)
{
    return specs[share].formula;
}

const char *topdown_event_name(enum share share)
{
    return specs[share].event;
}

const char *topdown_word(enum share bottleneck)
{
    return specs[bottleneck].word;
}

char topdown_letter(enum share share)
{
    return specs[share].letter;
}

static enum share find_bottleneck(const struct topdown_inputs *inputs, const double *shares)
{
    static const enum share losses[] = {SHARE_BACKEND, SHARE_FRONTEND, SHARE_SPECULATION};
    enum share largest = losses[0];
    bool unusual = false;
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        largest = shares[losses[i]] > shares[largest] ? losses[i] : largest;
        unusual |= shares[losses[i]] > inputs->bad_above[losses[i]];
    }
    if (!unusual)
        return SHARE_RETIRING;
    bool mostly_memory = 2 * shares[SHARE_MEMORY] > shares[SHARE_BACKEND];
    return largest == SHARE_BACKEND && mostly_memory ? SHARE_MEMORY : largest;
}

struct topdown topdown_compute(const struct topdown_inputs *inputs, const struct count *counts)
{
    struct count memory = {.quality = QUALITY_UNSUPPORTED};
    struct topdown topdown = {0};
    double slots = 0;
    for (enum share share = 0; share < SHARES; share++) {
        if (share == SHARE_MEMORY)
            continue;
        struct count count = counts[inputs->events[share]];
        topdown.quality = quality_combine(topdown.quality, count.quality);
        topdown.shares[share] = (double)count.value;
        slots += (double)count.value;
    }
    if (!quality_known(topdown.quality) || slots == 0)
        return (struct topdown){.quality = quality_known(topdown.quality) ? QUALITY_UNDEFINED
                                                                          : topdown.quality};
    /* A share of a part of the work is an estimate for the whole, and no lower bound. */
    topdown.quality |= topdown.quality & QUALITY_PARTIAL ? QUALITY_NO_BOUND : 0;
    memory = inputs->has_memory ? counts[inputs->events[SHARE_MEMORY]] : memory;
    topdown.memory_quality = memory.quality;
    topdown.shares[SHARE_MEMORY] = fmin((double)memory.value, topdown.shares[SHARE_BACKEND]);
    for (enum share share = 0; share < SHARES; share++)
        topdown.shares[share] *= 100 / slots;
    topdown.bottleneck = find_bottleneck(inputs, topdown.shares);
    return topdown;
}

/* Each cell goes to the part that is furthest below its share, so the parts always fill the bar. */
void topdown_bar(const struct topdown *topdown, int width, int cells[SHARES])
{
    double due[SHARES];
    for (enum share share = 0; share < SHARES; share++) {
        due[share] = topdown->shares[share] * width / 100;
        cells[share] = 0;
    }
    due[SHARE_BACKEND] -= due[SHARE_MEMORY];
    for (int cell = 0; cell < width; cell++) {
        enum share next = 0;
        for (enum share share = 1; share < SHARES; share++)
            next = due[share] > due[next] ? share : next;
        due[next]--;
        cells[next]++;
    }
}

void topdown_sentence(char text[TOPDOWN_SENTENCE_SIZE], const struct topdown *topdown)
{
    enum share share = topdown->bottleneck;
    unsigned memory = topdown->memory_quality;
    bool lower_bound = memory & ~topdown->quality & QUALITY_PARTIAL;
    const char *finding = specs[share].finding;
    const char *detail = specs[share].detail;
    if (share == SHARE_BACKEND && quality_known(memory) && !lower_bound) {
        finding = "The execution units limit it";
        detail = "wait in the back end, mostly not for memory, so look next for divisions and "
                 "dependency chains";
    }
    const char *hedge = topdown->quality ? "about " : "";
    text_format(text, TOPDOWN_SENTENCE_SIZE, "%s: %s%.0f%% of its slots %s.", finding,
                share == SHARE_MEMORY && lower_bound ? "at least " : hedge, topdown->shares[share],
                detail);
}
