#include "system/cpu_load.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system/process_scope.h"
#include "util/array.h"
#include "util/file.h"

struct cpu_reading {
    struct entity *entity; /* NULL until the CPU has been read once */
    uint64_t busy;         /* in clock ticks */
    uint64_t all;
};

static void add_row(struct snapshot *snapshot, const struct cpu_reading *before,
                    const struct cpu_reading *now)
{
    struct row *row = rows_add(&snapshot->cpus, now->entity);
    for (size_t i = 0; i < snapshot->events; i++)
        row->counts[i].quality = QUALITY_NOT_ATTACHED;
    if (before->entity && now->all > before->all && now->busy >= before->busy) {
        double share = (double)(now->busy - before->busy) / (double)(now->all - before->all);
        row->counts[EVENT_TASK_CLOCK] =
            (struct count){.value = (uint64_t)(MIN(share, 1.0) * (double)snapshot->duration)};
    }
}

/* `text` is a line of /proc/stat after "cpu": the CPU's number and its times. */
static void parse_line(struct cpu_load *load, char *text, struct snapshot *snapshot)
{
    enum { IDLE = 3, IOWAIT = 4, STEAL = 7 };
    unsigned long cpu = strtoul(text, &text, 10);
    if (cpu >= SCOPE_CPUS_MAX)
        return;
    load->cpus = array_reserve(load->cpus, &load->capacity, cpu + 1, sizeof *load->cpus);
    while (load->length <= cpu)
        load->cpus[load->length++] = (struct cpu_reading){0};
    struct cpu_reading *before = &load->cpus[cpu];
    struct cpu_reading now = {.entity =
                                  before->entity ? before->entity : entity_new_cpu((unsigned)cpu)};
    for (int field = 0; field <= STEAL; field++) {
        uint64_t ticks = strtoull(text, &text, 10);
        now.all += ticks;
        now.busy += field == IDLE || field == IOWAIT || field == STEAL ? 0 : ticks;
    }
    if (snapshot)
        add_row(snapshot, before, &now);
    *before = now;
}

void cpu_load_read(struct cpu_load *load, struct procfs *proc, struct snapshot *snapshot)
{
    int fd = openat(proc->fd, "stat", O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        file_close(&fd);
        procfs_note_failure(proc, "stat");
        return;
    }
    char line[256];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0)
        if (isdigit((unsigned char)line[3]))
            parse_line(load, line + 3, snapshot);
    if (ferror(file))
        procfs_note_failure(proc, "stat");
    fclose(file);
}

void cpu_load_free(struct cpu_load *load)
{
    for (size_t i = 0; i < load->length; i++)
        entity_release(load->cpus[i].entity);
    free(load->cpus);
}
