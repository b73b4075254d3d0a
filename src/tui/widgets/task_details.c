#include "tui/widgets/task_details.h"

#include <string.h>

#include "analysis/suspects.h"
#include "util/unicode.h"

/* What is known of the open row at the time that is shown. */
struct details {
    const struct context *context;
    struct box *rest;
    const struct model *model;
    const struct target *target;
    const struct entity *task;
    struct life life;
    struct target_counts work;
};

static struct pen next_line(const struct details *details, const char *label)
{
    struct pen pen = pen_take_line(details->context->terminal, details->rest);
    pen_label(&pen, label);
    return pen;
}

static void draw_command(const struct details *details, int most_lines)
{
    const char *text =
        *details->task->cmdline ? details->task->cmdline : entity_process(details->task)->name;
    for (int line = 1; line == 1 || (*text && line <= most_lines); line++) {
        struct pen pen = next_line(details, line == 1 ? "Command" : "");
        size_t bytes = line == most_lines
                           ? strlen(text)
                           : unicode_prefix(text, pen_width(&pen), pen.terminal->ascii);
        const char *blank = text[bytes] ? memrchr(text, ' ', bytes) : NULL;
        bytes = blank && blank > text + bytes / 2 ? (size_t)(blank + 1 - text) : bytes;
        pen_format(&pen, STYLE_PLAIN, "%.*s", (int)bytes, text);
        text += bytes;
    }
}

static void draw_parents(const struct details *details)
{
    const struct entity *process = entity_process(details->task);
    struct pen pen = next_line(details, "Parent");
    if (!process->parent)
        pen_format(&pen, STYLE_PLAIN, process->ppid ? "PID %d" : "none", process->ppid);
    for (const struct entity *task = process->parent; task; task = task->parent) {
        bool first = task == process->parent;
        pen_format(&pen, first ? STYLE_PLAIN : STYLE_FAINT, "%s%s (%d)",
                   first ? "" : pen_glyph(&pen, " ‹ ", " < "), task->program, task->pid);
    }
}

static void draw_life(const struct details *details)
{
    const struct ring *ring = &details->model->ring;
    char text[FORMAT_SIZE];
    struct pen pen = next_line(details, "Started");
    int64_t now = ring_at(ring, 0)->time;
    format_date(text, details->task->start_time, now);
    pen_format(&pen, STYLE_PLAIN, "%s by %s", text, details->task->user);
    if (details->life.state == TARGET_ALIVE) {
        format_duration(text, MAX(now - details->task->start_time, 0));
        pen_format(&pen, STYLE_FAINT, ", %s %s", text,
                   time_cursor_in_past(&details->context->time) ? "before" : "ago");
        return;
    }
    pen_separate(&pen);
    pen_write(&pen, STYLE_WARNING,
              details->life.state == TARGET_NOT_STARTED ? "not started yet" : "exited");
    if (details->life.age < ring->length) {
        clock_format_local(text, ring_at(ring, details->life.age)->time);
        pen_format(&pen, STYLE_WARNING, " by %s", text);
    }
}

static void draw_cpus(const struct details *details)
{
    const struct ring *ring = &details->model->ring;
    struct cpu_mask minute = details->work.cpus;
    struct target_counts work;
    for (size_t age = 0;
         age < MIN(ring->length, (size_t)SLOWDOWN_INTERVALS_MAX) && ring_offset(ring, age) < MINUTE;
         age++) {
        target_sum_at(details->target, details->model, age, &work);
        cpu_mask_add(&minute, &work.cpus);
    }
    char text[1024];
    struct pen pen = next_line(details, "CPUs");
    cpu_mask_format(text, sizeof text, &details->work.cpus);
    if (*text && !details->model->run->per_cpu)
        pen_write(&pen, STYLE_PLAIN, "seen on ");
    pen_write(&pen, STYLE_PLAIN,
              *text                                           ? text
              : details->work.found || details->task->outside ? "-"
                                                              : "did not run");
    cpu_mask_format(text, sizeof text, &minute);
    if (memcmp(&minute, &details->work.cpus, sizeof minute) != 0) {
        pen_separate(&pen);
        pen_format(&pen, STYLE_FAINT, "lately %s", text);
    }
}

static struct value bytes_value(uint64_t bytes)
{
    return bytes == MEMORY_UNKNOWN ? (struct value){.quality = QUALITY_UNDEFINED}
                                   : (struct value){.number = (double)bytes};
}

/* If the kernel's peak RSS was not read, the highest RSS in the history is a lower bound. */
static struct value peak_in_history(const struct details *details)
{
    const struct ring *ring = &details->model->ring;
    uint64_t id = entity_process(details->task)->id;
    struct value peak = bytes_value(MEMORY_UNKNOWN);
    struct row_buffer buffer;
    for (size_t age = 0; age < MIN(ring->length, (size_t)SLOWDOWN_INTERVALS_MAX); age++) {
        const struct row *row = snapshot_find(ring_at(ring, age), id, false, &buffer);
        struct value rss = bytes_value(row ? row->memory.bytes[MEMORY_RSS] : MEMORY_UNKNOWN);
        if (rss.number > peak.number)
            peak = (struct value){rss.number, QUALITY_PARTIAL};
    }
    return peak;
}

static void draw_memory(const struct details *details)
{
    static const char *const names[] = {"resident", "peak", "swapped"};
    const struct snapshot *snapshot = ring_at(&details->model->ring, 0);
    const struct row *row = snapshot_find(snapshot, entity_process(details->task)->id, false, NULL);
    const struct focused_memory *focus = &snapshot->focus;
    struct memory memory = row ? row->memory : MEMORY_ALL_UNKNOWN;
    bool read = focus->pid == details->task->pid && details->life.state == TARGET_ALIVE;
    struct value values[] = {bytes_value(read && !row ? focus->rss : memory.bytes[MEMORY_RSS]),
                             read ? bytes_value(focus->peak) : peak_in_history(details),
                             bytes_value(read ? focus->swap : memory.bytes[MEMORY_SWAP])};
    struct pen pen = next_line(details, "Memory");
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char text[FORMAT_SIZE];
        format_value(text, UNIT_BYTES, values[i]);
        if (i > 0)
            pen_separate(&pen);
        pen_format(&pen, STYLE_PLAIN, "%s %s", names[i], text);
    }
}

static void draw_cgroup(const struct details *details)
{
    struct pen pen = next_line(details, "Cgroup");
    if (*details->task->container) {
        pen_format(&pen, STYLE_PLAIN, "container %s", details->task->container);
        pen_separate(&pen);
    }
    pen_write(&pen, STYLE_PLAIN, *details->task->cgroup ? details->task->cgroup : "-");
}

void task_details_draw(const struct context *context, const struct target *target, struct box *rest,
                       bool brief)
{
    const struct model *model = context_model(context);
    struct details details = {context, rest, model, target, .life = target_life(target, model)};
    details.task = details.life.last ? details.life.last : target->entity;
    result_sum(&context->result, target, model->run, &details.work);
    enum grouping grouping = target->grouping;
    bool is_task = grouping_is_tasks(grouping);
    if (is_task) {
        draw_command(&details, brief ? 1 : 3);
        draw_parents(&details);
        draw_life(&details);
    }
    if (is_task && brief)
        return;
    if (is_task || grouping == GROUP_CGROUP)
        draw_cgroup(&details);
    if (!grouping_is_cpus(grouping))
        draw_cpus(&details);
    if (is_task)
        draw_memory(&details);
}
