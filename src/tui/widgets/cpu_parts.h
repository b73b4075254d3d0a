/* How the parts of a CPU's busy time look in the meters, and their legend. */
#pragma once

#include "data/machine_load.h"
#include "tui/pen.h"

struct cpu_part {
    enum cpu_state state;
    enum style style;
    const char *name;
    const char *unicode;
    const char *ascii;
    const char *help;
};

/* In the order of a bar, which begins with user time. NULL past the last. */
const struct cpu_part *cpu_part_at(size_t index);

/* The largest part, but for user time, if that takes at least `percent` of the CPU. Else user time.
 */
const struct cpu_part *cpu_part_notable(const struct cpu_ticks *cpu, double percent);

void cpu_part_draw(struct pen *pen, const struct cpu_part *part, int cells);

/* Draws all parts, on a scale on which the pen's width is the whole CPU. */
void cpu_parts_draw_bar(struct pen *pen, const struct cpu_ticks *cpu);

/* Names each part, with its share of the whole machine. */
void cpu_parts_draw_legend(struct pen pen, const struct machine_load *machine);
