/* A set of CPUs, in two forms: a plain mask, and the small one that every row has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Bit 255 stands for CPUs from 255 on whose numbers are not known, as in the recordings of pmctop
 * 0.1.0. So CPU 255 has the first bit of the next word, and there is room up to CPU 8191.
 */
enum { CPU_MASK_LOW_WORDS = 4, CPU_MASK_WORDS = 8192 / 64 + 1 };
#define CPU_MASK_UNNUMBERED (UINT64_C(1) << 63) /* in the last of the low words */

struct cpu_mask {
    uint64_t words[CPU_MASK_WORDS];
};

/*
 * The same bits. They are in `low`, unless there is one from 255 on: then all are allocated, and
 * bit 255 of `low` says so. All zeros is the empty set. An assignment moves a set; to copy it, add.
 */
struct packed_cpus {
    union {
        uint64_t low[CPU_MASK_LOW_WORDS];
        struct {
            uint64_t *words;
            size_t length;
        } allocated;
    };
};

void packed_cpus_set(struct packed_cpus *cpus, unsigned cpu);
bool packed_cpus_has(const struct packed_cpus *cpus, unsigned cpu);
void packed_cpus_add(struct packed_cpus *sum, const struct packed_cpus *more);

/* The number of words, which is at least CPU_MASK_LOW_WORDS. Those that follow are 0. */
size_t packed_cpus_length(const struct packed_cpus *cpus);
uint64_t packed_cpus_word(const struct packed_cpus *cpus, size_t index);
void packed_cpus_put_word(struct packed_cpus *cpus, size_t index, uint64_t word);

/* The set of at least CPU_MASK_LOW_WORDS words. It may point to them, so it is only for reading. */
struct packed_cpus packed_cpus_borrow(uint64_t *words, size_t length);

/* The memory that the set has allocated. */
size_t packed_cpus_bytes(const struct packed_cpus *cpus);

/* Leaves the set empty. */
void packed_cpus_free(struct packed_cpus *cpus);

bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu);
void cpu_mask_add(struct cpu_mask *sum, const struct cpu_mask *more);
void cpu_mask_add_packed(struct cpu_mask *sum, const struct packed_cpus *more);

/* "0-3,8", and "255+" for CPUs whose numbers are not known; "" if it is empty. */
void cpu_mask_format(char *text, size_t size, const struct cpu_mask *mask);
