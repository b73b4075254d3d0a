#include "task.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { TEXT_SIZE = 2048 };

static bool read_text(const char *path, char text[TEXT_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, TEXT_SIZE - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_task_file(pid_t tid, const char *name, char text[TEXT_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return read_text(path, text);
}

struct status {
    char state;
    pid_t parent;
    uint64_t start;
};

static struct status read_status(pid_t tid)
{
    enum { STATE = 3, START = 22 };
    char text[TEXT_SIZE];
    const char *field = read_task_file(tid, "stat", text) ? strrchr(text, ')') : NULL;
    if (!field)
        return (struct status){.state = 'X'};
    struct status status = {field[2], (pid_t)strtol(field + 3, NULL, 10), 0};
    for (int number = STATE; number <= START && field; number++)
        field = strchr(field + 1, ' ');
    status.start = field ? strtoull(field, NULL, 10) : 0;
    return status;
}

int64_t clock_now(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

struct birth birth_now(void)
{
    char text[TEXT_SIZE];
    const char *last_id = read_text("/proc/loadavg", text) ? strrchr(text, ' ') : NULL;
    return (struct birth){
        (uint64_t)(clock_now(CLOCK_BOOTTIME) / (1000000000 / sysconf(_SC_CLK_TCK))),
        last_id ? (pid_t)strtol(last_id, NULL, 10) : 0};
}

bool birth_is_after(struct birth a, struct birth b)
{
    return a.tick != b.tick ? a.tick > b.tick : a.id > b.id;
}

void task_find(struct task *task, pid_t tid)
{
    char text[TEXT_SIZE];
    const char *line = read_task_file(tid, "status", text) ? strstr(text, "\nTgid:") : NULL;
    *task = (struct task){.birth = {read_status(tid).start, tid},
                          .process = line ? (pid_t)strtol(line + 6, NULL, 10) : tid,
                          .kinds = ~0U};
    pid_t ancestor = task->process;
    for (size_t i = 0; i < ANCESTORS_MAX - 1 && ancestor > 0; i++) {
        struct status status = read_status(ancestor);
        task->ancestors[i] = (struct birth){status.start, ancestor};
        ancestor = status.parent;
    }
    task_refresh(task);
}

static void take_name(struct task *task, const char *name)
{
    const struct character *characters = machine()->characters;
    size_t longest = 0;
    task->is_vcpu = strstr(name, "vcpu");
    task->character = 0;
    for (size_t i = 1; i < machine()->character_count; i++) {
        if (strlen(characters[i].name) > longest && strstr(name, characters[i].name)) {
            task->character = i;
            longest = strlen(characters[i].name);
        }
    }
}

void task_refresh(struct task *task)
{
    char name[TEXT_SIZE];
    cpu_set_t cpus;
    pid_t tid = task->birth.id;
    /* A program may time the reads of its own counters, so those stay clear of /proc. */
    if (tid == gettid() ? prctl(PR_GET_NAME, name) == 0 : read_task_file(tid, "comm", name))
        take_name(task, name);
    if (machine()->kind_count == 1 || sched_getaffinity(tid, sizeof cpus, &cpus) != 0)
        return;
    task->kinds = 0;
    for (int cpu = 0, left = CPU_COUNT(&cpus); left > 0; cpu++) {
        if (CPU_ISSET((size_t)cpu, &cpus)) {
            task->kinds |= 1U << machine_kind_of_cpu(cpu);
            left--;
        }
    }
}

char task_state(struct birth task)
{
    struct status status = read_status(task.id);
    if (status.start != task.tick)
        return 'X';
    return status.state;
}

size_t task_add_children(pid_t process, pid_t *list, size_t length, size_t capacity)
{
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "/proc/%d/task", process);
    DIR *threads = opendir(text);
    if (!threads)
        return length;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid <= 0 || !read_task_file(tid, "children", text))
            continue;
        char *rest = text;
        for (long child; length < capacity && (child = strtol(rest, &rest, 10)) > 0;)
            list[length++] = (pid_t)child;
    }
    closedir(threads);
    return length;
}
