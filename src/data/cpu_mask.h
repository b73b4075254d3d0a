/* A set of CPUs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every row has a mask, so masks are kept small: the last bit stands for all CPUs from 255 on. */
enum { CPU_MASK_LAST = 255, CPU_MASK_WORDS = (CPU_MASK_LAST + 1) / 64 };

struct cpu_mask {
    uint64_t words[CPU_MASK_WORDS];
};

void cpu_mask_set(struct cpu_mask *mask, unsigned cpu);
bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu);
void cpu_mask_add(struct cpu_mask *sum, const struct cpu_mask *more);

/* "0-3,8", with "255+" for the last bit; "" if it is empty. */
void cpu_mask_format(char *text, size_t size, const struct cpu_mask *mask);
