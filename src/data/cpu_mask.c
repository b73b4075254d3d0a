#include "data/cpu_mask.h"

#include "util/text.h"

void cpu_mask_set(struct cpu_mask *mask, unsigned cpu)
{
    cpu = MIN(cpu, (unsigned)CPU_MASK_LAST);
    mask->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu)
{
    cpu = MIN(cpu, (unsigned)CPU_MASK_LAST);
    return mask->words[cpu / 64] >> cpu % 64 & 1;
}

void cpu_mask_add(struct cpu_mask *sum, const struct cpu_mask *more)
{
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        sum->words[i] |= more->words[i];
}

void cpu_mask_format(char *text, size_t size, const struct cpu_mask *mask)
{
    text[0] = '\0';
    for (unsigned cpu = 0; cpu <= CPU_MASK_LAST; cpu++) {
        if (!cpu_mask_has(mask, cpu))
            continue;
        unsigned first = cpu;
        while (cpu < CPU_MASK_LAST && cpu_mask_has(mask, cpu + 1))
            cpu++;
        text_append(text, size, "%s%u", text[0] ? "," : "", first);
        if (cpu > first)
            text_append(text, size, "-%u", cpu);
        if (cpu == CPU_MASK_LAST)
            text_append(text, size, "+");
    }
}
