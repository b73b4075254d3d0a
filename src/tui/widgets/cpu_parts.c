#include "tui/widgets/cpu_parts.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

static const struct cpu_part parts[] = {
    {CPU_USER, STYLE_CHART_TIME, "user", "■", "|", "Time in user mode"},
    {CPU_SYSTEM, STYLE_CHART_RATIO, "system", "s", "s", "Time in the kernel, but for interrupts"},
    {CPU_IRQ, STYLE_CHART_EVENTS, "interrupts", "i", "i", "Time in hard and soft interrupts"},
    {CPU_GUEST, STYLE_GUEST, "guest", "g", "g", "Time in the virtual machines that run here"},
    {CPU_STEAL, STYLE_WARNING, "steal", "x", "x",
     "Time in which this virtual machine had work, but its host ran something else"},
};

const struct cpu_part *cpu_part_at(size_t index)
{
    return index < COUNT_OF(parts) ? &parts[index] : NULL;
}

const struct cpu_part *cpu_part_notable(const struct cpu_ticks *cpu, double percent)
{
    const struct cpu_part *largest = &parts[1];
    for (size_t i = 2; i < COUNT_OF(parts); i++)
        if (cpu->ticks[parts[i].state] >= cpu->ticks[largest->state])
            largest = &parts[i];
    return cpu_ticks_percent(cpu, largest->state) >= percent ? largest : &parts[0];
}

void cpu_part_draw(struct pen *pen, const struct cpu_part *part, int cells)
{
    pen_repeat(pen, part->style, pen_glyph(pen, part->unicode, part->ascii), cells);
}

/* The end of each part is rounded, and not its length, so that the whole bar is right. */
void cpu_parts_draw_bar(struct pen *pen, const struct cpu_ticks *cpu)
{
    struct pen whole = *pen;
    double percent = 0;
    for (size_t i = 0; cpu_ticks_total(cpu) > 0 && i < COUNT_OF(parts); i++) {
        percent += cpu_ticks_percent(cpu, parts[i].state);
        cpu_part_draw(pen, &parts[i],
                      whole.x + (int)lround(percent / 100 * pen_width(&whole)) - pen->x);
    }
}

void cpu_parts_draw_legend(struct pen pen, const struct machine_load *machine)
{
    struct cpu_ticks sum = machine_load_sum(machine);
    pen_format(&pen, STYLE_PLAIN, "%-*s", LABEL_WIDTH, "MACHINE");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char share[8] = "-";
        char text[32];
        if (cpu_ticks_total(&sum) > 0)
            text_format(share, sizeof share, "%.0f%%", cpu_ticks_percent(&sum, parts[i].state));
        text_format(text, sizeof text, " %s %-3s", parts[i].name, share);
        /* A number that is cut off would read as a different number. */
        if ((int)strlen(text) >= pen_width(&pen))
            return;
        cpu_part_draw(&pen, &parts[i], 1);
        pen_write(&pen, sum.ticks[parts[i].state] > 0 ? STYLE_PLAIN : STYLE_FAINT, text);
        pen_take(&pen, 2);
    }
}
