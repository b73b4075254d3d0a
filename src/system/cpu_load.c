#include "system/cpu_load.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/process_scope.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/file.h"

enum { FIRST_SIZE = 1024, MAX_SIZE = SCOPE_CPUS_MAX * 256 };

static uint64_t minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* `text` is a line after "cpu": the CPU's number and its times. A missing time is 0. */
static struct cpu_ticks parse_line(const char *text)
{
    enum { NUMBER, USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, GUEST, GUEST_NICE };
    uint64_t field[GUEST_NICE + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(field); i++) {
        for (; isdigit((unsigned char)*text); text++)
            field[i] = field[i] * 10 + (uint64_t)(*text - '0');
        while (*text == ' ')
            text++;
    }
    uint64_t guest = field[GUEST] + field[GUEST_NICE];
    return (struct cpu_ticks){
        .cpu = (unsigned)MIN(field[NUMBER], (uint64_t)SCOPE_CPUS_MAX),
        .ticks = {[CPU_USER] = minus(field[USER] + field[NICE], guest),
                  [CPU_SYSTEM] = field[SYSTEM],
                  [CPU_IRQ] = field[IRQ] + field[SOFTIRQ],
                  [CPU_STEAL] = field[STEAL],
                  [CPU_GUEST] = guest,
                  /* The kernel moves time back and forth between these two. */
                  [CPU_IDLE] = field[IDLE] + field[IOWAIT]}};
}

struct machine_load cpu_load_parse(const char *text)
{
    struct machine_load load = {0};
    size_t capacity = 0;
    for (const char *end; strncmp(text, "cpu", 3) == 0 && (end = strchr(text, '\n'));
         text = end + 1) {
        if (!isdigit((unsigned char)text[3]))
            continue;
        struct cpu_ticks cpu = parse_line(text + 3);
        if (cpu.cpu >= SCOPE_CPUS_MAX ||
            (load.length > 0 && cpu.cpu <= load.cpus[load.length - 1].cpu))
            continue;
        load.cpus = array_reserve(load.cpus, &capacity, load.length + 1, sizeof *load.cpus);
        load.cpus[load.length++] = cpu;
    }
    return load;
}

/*
 * Reads the start of the file. The kernel writes the file anew for each read at its start, and the
 * line of interrupts follows those of the CPUs. After a failure, the file is opened again: in a
 * container, lxcfs may serve it, and may have been restarted.
 */
static bool read_text(struct cpu_load *load)
{
    if (load->fd < 0)
        load->fd = openat(load->proc->fd, "stat", O_RDONLY | O_CLOEXEC);
    for (ssize_t length;
         load->fd >= 0 && (length = pread(load->fd, load->text, load->size - 1, 0)) >= 0;) {
        load->text[length] = '\0';
        if ((size_t)length < load->size - 1 || load->size >= MAX_SIZE ||
            strstr(load->text, "\nintr"))
            return true;
        load->size *= 2;
        load->text = xreallocarray(load->text, load->size, 1);
    }
    file_close(&load->fd);
    return procfs_note_failure(load->proc, "stat");
}

static struct machine_load read_since_boot(struct cpu_load *load)
{
    return cpu_load_parse(read_text(load) ? load->text : "");
}

/*
 * A difference of rounded times can step back by a tick, and some hypervisors let steal time step
 * back by any amount. If another time does that, the CPU's times have started anew.
 */
static void set_increase(struct cpu_ticks *cpu, const struct cpu_ticks *before,
                         const struct cpu_ticks *now)
{
    enum { ROUNDING = 2 };
    for (size_t state = 0; state < CPU_STATES; state++)
        if (state != CPU_STEAL && minus(before->ticks[state], now->ticks[state]) > ROUNDING)
            return;
    for (size_t state = 0; state < CPU_STATES; state++)
        cpu->ticks[state] = MIN(minus(now->ticks[state], before->ticks[state]), CPU_TICKS_MAX);
}

/* The load of a CPU that was offline before is unknown. */
static struct machine_load increase(const struct machine_load *before,
                                    const struct machine_load *now)
{
    if (now->length == 0)
        return (struct machine_load){0};
    struct machine_load load = {now->length, xcalloc(now->length, sizeof *load.cpus)};
    for (size_t i = 0, old = 0; i < now->length; i++) {
        load.cpus[i].cpu = now->cpus[i].cpu;
        while (old < before->length && before->cpus[old].cpu < now->cpus[i].cpu)
            old++;
        if (old < before->length && before->cpus[old].cpu == now->cpus[i].cpu)
            set_increase(&load.cpus[i], &before->cpus[old], &now->cpus[i]);
    }
    return load;
}

void cpu_load_open(struct cpu_load *load, struct procfs *proc)
{
    *load =
        (struct cpu_load){.proc = proc, .fd = -1, .text = xmalloc(FIRST_SIZE), .size = FIRST_SIZE};
    load->since_boot = read_since_boot(load);
}

void cpu_load_close(struct cpu_load *load)
{
    file_close(&load->fd);
    free(load->text);
    free(load->since_boot.cpus);
}

struct machine_load cpu_load_read(struct cpu_load *load, int64_t duration)
{
    struct machine_load before = load->since_boot;
    /* A tick says nothing about a shorter interval, so it is left to the next one. */
    if (duration < SECOND / sysconf(_SC_CLK_TCK))
        return increase(&before, &before);
    load->since_boot = read_since_boot(load);
    struct machine_load interval = increase(&before, &load->since_boot);
    free(before.cpus);
    return interval;
}
