#include "claims.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CLAIMS_MAX = 16384 };

static struct table {
    _Atomic size_t length;
    struct claim claims[CLAIMS_MAX];
} * table;

/* A process that has changed to a user who cannot write the file has the PMU to itself. */
static void map_table(void)
{
    const char *path = getenv("SIM_CLAIMS");
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    bool shared = fd >= 0 && ftruncate(fd, sizeof *table) == 0;
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE,
                 MAP_SHARED | (shared ? 0 : MAP_ANONYMOUS), shared ? fd : -1, 0);
    if (table == MAP_FAILED)
        abort();
    if (fd >= 0)
        close(fd);
}

static bool owner_has_ended(const struct claim *claim, pid_t owner)
{
    char state = task_state((struct birth){claim->owner_start, owner});
    return state == 'X' || state == 'Z';
}

/* Only active claims are judged, since one that is being made has no owner_start yet. */
static void free_abandoned(void)
{
    for (struct claim *claim = table->claims; claim < table->claims + table->length; claim++) {
        pid_t owner = claim->owner;
        if (owner && claim->active && owner_has_ended(claim, owner) &&
            atomic_compare_exchange_strong(&claim->owner, &owner, getpid()))
            claim_free(claim);
    }
}

struct claim *claim_new(void)
{
    static struct task self;
    if (!table) {
        map_table();
        free_abandoned();
    }
    if (self.process != getpid())
        task_find(&self, getpid());
    for (size_t i = 0; i < CLAIMS_MAX; i++) {
        struct claim *claim = &table->claims[i];
        if (!atomic_compare_exchange_strong(&claim->owner, &(pid_t){0}, self.process))
            continue;
        claim->owner_start = self.birth.tick;
        size_t length = table->length;
        while (length <= i && !atomic_compare_exchange_weak(&table->length, &length, i + 1))
            continue;
        return claim;
    }
    return NULL;
}

/* A forked child that closes its copy of a descriptor leaves the group as it is. */
void claim_free(struct claim *claim)
{
    if (claim->owner != getpid())
        return;
    claim->active = false;
    claim->owner = 0;
}

/* /proc does not say which thread started a task, so each is taken to come from the first. */
bool claim_covers(const struct claim *claim, const struct task *task)
{
    if (claim->reach == REACH_CPU)
        return false;
    if (claim->task.id == task->birth.id)
        return claim->task.tick == task->birth.tick;
    if (claim->reach == REACH_TASK || claim->task.id != claim->process)
        return false;
    struct birth child = task->birth;
    for (const struct birth *ancestor = task->ancestors; ancestor->id; child = *ancestor++) {
        if (ancestor->id == claim->process)
            return birth_is_after(child, claim->opened);
        if (claim->reach == REACH_THREADS)
            break;
    }
    return false;
}

size_t claims_list(size_t kind, const struct task *task, int cpu, const struct claim **list,
                   size_t capacity)
{
    size_t length = 0;
    for (size_t i = 0; i < table->length && length < capacity; i++) {
        const struct claim *claim = &table->claims[i];
        if (!claim->active || claim->kind != kind ||
            !(task ? claim_covers(claim, task) : claim->cpu == cpu) ||
            (claim->owner != getpid() && owner_has_ended(claim, claim->owner)))
            continue;
        size_t at = length++;
        for (; at > 0 && list[at - 1]->order > claim->order; at--)
            list[at] = list[at - 1];
        list[at] = claim;
    }
    return length;
}
