#include "data/cpu_mask.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { LAST_LOW_WORD = CPU_MASK_LOW_WORDS - 1, UNNUMBERED_BIT = 255, CPUS_MAX = 8192 };

static unsigned bit_of(unsigned cpu)
{
    return cpu < CPUS_MAX ? cpu + (cpu >= UNNUMBERED_BIT) : UNNUMBERED_BIT;
}

static bool is_allocated(const struct packed_cpus *cpus)
{
    return cpus->low[LAST_LOW_WORD] & CPU_MASK_UNNUMBERED;
}

size_t packed_cpus_length(const struct packed_cpus *cpus)
{
    return is_allocated(cpus) ? cpus->allocated.length : CPU_MASK_LOW_WORDS;
}

uint64_t packed_cpus_word(const struct packed_cpus *cpus, size_t index)
{
    if (index >= packed_cpus_length(cpus))
        return 0;
    return is_allocated(cpus) ? cpus->allocated.words[index] : cpus->low[index];
}

static void allocate(struct packed_cpus *cpus, size_t length)
{
    uint64_t *words = xcalloc(length, sizeof *words);
    for (size_t i = 0; i < length; i++)
        words[i] = packed_cpus_word(cpus, i);
    packed_cpus_free(cpus);
    cpus->low[LAST_LOW_WORD] = CPU_MASK_UNNUMBERED;
    cpus->allocated.words = words;
    cpus->allocated.length = length;
}

void packed_cpus_put_word(struct packed_cpus *cpus, size_t index, uint64_t word)
{
    if (index >= packed_cpus_length(cpus) ||
        (!is_allocated(cpus) && index == LAST_LOW_WORD && word & CPU_MASK_UNNUMBERED))
        allocate(cpus, index + 1);
    (is_allocated(cpus) ? cpus->allocated.words : cpus->low)[index] = word;
}

static void add_word(struct packed_cpus *cpus, size_t index, uint64_t word)
{
    packed_cpus_put_word(cpus, index, packed_cpus_word(cpus, index) | word);
}

void packed_cpus_set(struct packed_cpus *cpus, unsigned cpu)
{
    add_word(cpus, bit_of(cpu) / 64, UINT64_C(1) << bit_of(cpu) % 64);
}

bool packed_cpus_has(const struct packed_cpus *cpus, unsigned cpu)
{
    return packed_cpus_word(cpus, bit_of(cpu) / 64) >> bit_of(cpu) % 64 & 1 ||
           (cpu >= UNNUMBERED_BIT && packed_cpus_word(cpus, LAST_LOW_WORD) & CPU_MASK_UNNUMBERED);
}

/* The last word comes first, so that the sum grows only once. */
void packed_cpus_add(struct packed_cpus *sum, const struct packed_cpus *more)
{
    if (!is_allocated(sum) && !is_allocated(more)) {
        for (size_t i = 0; i < CPU_MASK_LOW_WORDS; i++)
            sum->low[i] |= more->low[i];
        return;
    }
    for (size_t i = packed_cpus_length(more); i-- > 0;)
        add_word(sum, i, packed_cpus_word(more, i));
}

struct packed_cpus packed_cpus_borrow(uint64_t *words, size_t length)
{
    struct packed_cpus cpus;
    memcpy(cpus.low, words, sizeof cpus.low);
    if (length > CPU_MASK_LOW_WORDS || is_allocated(&cpus)) {
        cpus.low[LAST_LOW_WORD] = CPU_MASK_UNNUMBERED;
        cpus.allocated.words = words;
        cpus.allocated.length = length;
    }
    return cpus;
}

size_t packed_cpus_bytes(const struct packed_cpus *cpus)
{
    return is_allocated(cpus) ? cpus->allocated.length * sizeof(uint64_t) : 0;
}

void packed_cpus_free(struct packed_cpus *cpus)
{
    if (is_allocated(cpus))
        free(cpus->allocated.words);
    *cpus = (struct packed_cpus){0};
}

void cpu_mask_add(struct cpu_mask *sum, const struct cpu_mask *more)
{
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        sum->words[i] |= more->words[i];
}

void cpu_mask_add_packed(struct cpu_mask *sum, const struct packed_cpus *more)
{
    for (size_t i = 0; i < packed_cpus_length(more); i++)
        sum->words[i] |= packed_cpus_word(more, i);
}

bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu)
{
    return cpu < CPUS_MAX && mask->words[bit_of(cpu) / 64] >> bit_of(cpu) % 64 & 1;
}

void cpu_mask_format(char *text, size_t size, const struct cpu_mask *mask)
{
    text[0] = '\0';
    for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++) {
        if (!cpu_mask_has(mask, cpu))
            continue;
        unsigned first = cpu;
        while (cpu_mask_has(mask, cpu + 1))
            cpu++;
        text_append(text, size, "%s%u", text[0] ? "," : "", first);
        if (cpu > first)
            text_append(text, size, "-%u", cpu);
    }
    if (mask->words[LAST_LOW_WORD] & CPU_MASK_UNNUMBERED)
        text_append(text, size, "%s%d+", text[0] ? "," : "", UNNUMBERED_BIT);
}
