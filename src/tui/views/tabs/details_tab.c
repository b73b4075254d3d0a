/* Who the open row is, where it ran, and how much memory it has. */
#include <string.h>

#include "tui/parts.h"
#include "util/text.h"
#include "util/unicode.h"

/* What is known of the open row at the moment that is shown. */
struct sheet {
    struct dashboard *dashboard;
    struct box *rest;
    const struct model *model;
    const struct target *target;
    const struct entity *task;
    struct life life;
    struct target_counts work;
};

static void read_sheet(struct sheet *sheet, struct dashboard *dashboard, struct box *rest)
{
    sheet->dashboard = dashboard;
    sheet->rest = rest;
    sheet->model = shown_model(dashboard);
    sheet->target = opened_target(dashboard);
    sheet->life = target_life(sheet->target, sheet->model);
    sheet->task = sheet->life.last ? sheet->life.last->entity : sheet->target->entity;
    result_sum(&dashboard->result, sheet->target, sheet->model->run, &sheet->work);
}

static struct pen next_line(const struct sheet *sheet, const char *label)
{
    struct pen pen = pen_in(&sheet->dashboard->terminal, box_take_lines(sheet->rest, 1), 0);
    struct pen left = pen_take(&pen, LABEL_WIDTH);
    pen_write(&left, STYLE_FAINT, label);
    return pen;
}

static void draw_command(const struct sheet *sheet, int most_lines)
{
    const char *text =
        *sheet->task->cmdline ? sheet->task->cmdline : entity_process(sheet->task)->name;
    for (int line = 1; line == 1 || (*text && line <= most_lines); line++) {
        struct pen pen = next_line(sheet, line == 1 ? "Command" : "");
        size_t bytes = line == most_lines
                           ? strlen(text)
                           : unicode_prefix(text, pen_room(&pen), pen.terminal->ascii);
        const char *blank = text[bytes] ? memrchr(text, ' ', bytes) : NULL;
        bytes = blank && blank > text + bytes / 2 ? (size_t)(blank + 1 - text) : bytes;
        pen_format(&pen, STYLE_PLAIN, "%.*s", (int)bytes, text);
        text += bytes;
    }
}

static void draw_parents(const struct sheet *sheet)
{
    const struct entity *process = entity_process(sheet->task);
    struct pen pen = next_line(sheet, "Parent");
    if (!process->parent)
        pen_format(&pen, STYLE_PLAIN, process->ppid ? "PID %d" : "none", process->ppid);
    for (const struct entity *task = process->parent; task; task = task->parent) {
        bool first = task == process->parent;
        pen_format(&pen, first ? STYLE_PLAIN : STYLE_FAINT, "%s%s (%d)",
                   first ? "" : pen_glyph(&pen, " ‹ ", " < "), task->name, task->pid);
    }
}

static void draw_life(const struct sheet *sheet)
{
    const struct ring *ring = &sheet->model->ring;
    char text[FORMAT_SIZE];
    struct pen pen = next_line(sheet, "Started");
    int64_t now = ring_at(ring, 0)->time;
    format_date(text, sheet->task->start_time, now);
    pen_format(&pen, STYLE_PLAIN, "%s by %s", text, sheet->task->user);
    if (sheet->life.stage == STAGE_ALIVE) {
        format_span(text, MAX(now - sheet->task->start_time, 0));
        pen_format(&pen, STYLE_FAINT, ", %s %s", text,
                   shows_past(sheet->dashboard) ? "before" : "ago");
        return;
    }
    pen_separate(&pen);
    pen_write(&pen, STYLE_WARNING,
              sheet->life.stage == STAGE_UNBORN ? "not started yet" : "exited");
    if (sheet->life.age < ring->length) {
        clock_format_local(text, ring_at(ring, sheet->life.age)->time);
        pen_format(&pen, STYLE_WARNING, " by %s", text);
    }
}

static void draw_cpus(const struct sheet *sheet)
{
    const struct ring *ring = &sheet->model->ring;
    struct cpu_mask minute = sheet->work.cpus;
    struct target_counts work;
    for (size_t age = 0;
         age < MIN(ring->length, (size_t)SLOWDOWN_INTERVALS_MAX) && ring_offset(ring, age) < MINUTE;
         age++) {
        target_sum(sheet->target, sheet->model->run, ring_at(ring, age), &work);
        cpu_mask_add(&minute, &work.cpus);
    }
    char text[1024];
    struct pen pen = next_line(sheet, "CPUs");
    cpu_mask_format(text, sizeof text, &sheet->work.cpus);
    if (*text && !sheet->model->run->per_cpu)
        pen_write(&pen, STYLE_PLAIN, "seen on ");
    pen_write(&pen, STYLE_PLAIN,
              *text                                       ? text
              : sheet->work.found || sheet->task->outside ? "-"
                                                          : "did not run");
    cpu_mask_format(text, sizeof text, &minute);
    if (memcmp(&minute, &sheet->work.cpus, sizeof minute) != 0) {
        pen_separate(&pen);
        pen_format(&pen, STYLE_FAINT, "lately %s", text);
    }
}

static struct value bytes_value(uint64_t bytes)
{
    return bytes == MEMORY_UNKNOWN ? (struct value){.quality = QUALITY_UNDEFINED}
                                   : (struct value){.number = (double)bytes};
}

/* Where the kernel's peak was not read, the most that the history has is a lower bound of it. */
static struct value peak_in_history(const struct sheet *sheet)
{
    const struct ring *ring = &sheet->model->ring;
    uint64_t id = entity_process(sheet->task)->id;
    struct value peak = bytes_value(MEMORY_UNKNOWN);
    for (size_t age = 0; age < MIN(ring->length, (size_t)SLOWDOWN_INTERVALS_MAX); age++) {
        const struct row *row = snapshot_find(ring_at(ring, age), id, false);
        struct value rss = bytes_value(row ? row->memory.bytes[MEMORY_RSS] : MEMORY_UNKNOWN);
        if (rss.number > peak.number)
            peak = (struct value){rss.number, QUALITY_PARTIAL};
    }
    return peak;
}

static void draw_memory(const struct sheet *sheet)
{
    static const char *const names[] = {"resident", "peak", "swapped"};
    const struct snapshot *snapshot = ring_at(&sheet->model->ring, 0);
    const struct row *row = snapshot_find(snapshot, entity_process(sheet->task)->id, false);
    const struct focused_memory *focus = &snapshot->focus;
    struct memory memory = row ? row->memory : MEMORY_ALL_UNKNOWN;
    bool read = focus->pid == sheet->task->pid && sheet->life.stage == STAGE_ALIVE;
    struct value values[] = {bytes_value(read && !row ? focus->rss : memory.bytes[MEMORY_RSS]),
                             read ? bytes_value(focus->peak) : peak_in_history(sheet),
                             bytes_value(read ? focus->swap : memory.bytes[MEMORY_SWAP])};
    struct pen pen = next_line(sheet, "Memory");
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char text[FORMAT_SIZE];
        format_value(text, UNIT_BYTES, values[i]);
        if (i > 0)
            pen_separate(&pen);
        pen_format(&pen, STYLE_PLAIN, "%s %s", names[i], text);
    }
}

static void draw_cgroup(const struct sheet *sheet)
{
    struct pen pen = next_line(sheet, "Cgroup");
    pen_write(&pen, STYLE_PLAIN, *sheet->task->cgroup ? sheet->task->cgroup : "-");
}

void facts_draw(struct dashboard *dashboard, struct box *rest, bool brief)
{
    struct sheet sheet;
    read_sheet(&sheet, dashboard, rest);
    enum grouping grouping = sheet.target->grouping;
    bool is_task = grouping_is_tasks(grouping);
    if (is_task) {
        draw_command(&sheet, brief ? 1 : 3);
        draw_parents(&sheet);
        draw_life(&sheet);
    }
    if (is_task && brief)
        return;
    if (is_task || grouping_uses_cgroups(grouping))
        draw_cgroup(&sheet);
    if (grouping != GROUP_CPU)
        draw_cpus(&sheet);
    if (is_task)
        draw_memory(&sheet);
}
