#include "store/snapshot_parser.h"

#include <stdlib.h>
#include <string.h>

#include "store/frame.h"
#include "store/quota_section.h"
#include "store/section.h"
#include "store/snapshot_format.h"
#include "system/process_scope.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"

enum { RECENT_MAX = 8192 };

/* entity_part_key puts a hash into the remaining bits of an id. */
#define ID_MAX ((UINT64_C(1) << 39) - 1)

/* Bits in the keys of `recent`: for tasks without an id, and to tell processes, threads and CPUs
 * apart. */
#define KEY_WITHOUT_ID (UINT64_C(1) << 63)
#define KEY_OF_THREAD (UINT64_C(1) << 62)
#define KEY_OF_CPU (UINT64_C(1) << 61)

struct parse_state {
    struct snapshot_parser *parser;
    struct varint_reader *in;
    int64_t budget; /* of memory */
    struct list tasks;
    struct varint_reader names; /* what is left of the section of names */
};

/* Each run rounds the boot time on its own, so two runs can differ slightly on a task's start. */
static uint64_t id_of(const struct snapshot_parser *parser, uint64_t stored,
                      const struct entity *task)
{
    const struct entity *earlier = map_get(&parser->earlier, (uint64_t)task->tid);
    if (stored && earlier && llabs(earlier->start_time - task->start_time) <= 10 * MILLISECOND)
        return earlier->id;
    /* The id stays between 1 and ID_MAX, because the task may be recorded again. */
    return stored ? (stored - 1 + parser->id_base % ID_MAX) % ID_MAX + 1 : 0;
}

/* Returns an entity equal to `parsed`. An unchanged task shares the entity that it had before. */
static struct entity *intern_task(struct snapshot_parser *parser, const struct entity *parsed)
{
    uint64_t key = parsed->id ? parsed->id : KEY_WITHOUT_ID | (uint64_t)parsed->pid;
    key |= parsed->process ? KEY_OF_THREAD : 0;
    struct entity *known = map_get(&parser->recent, key);
    if (known && known->process == parsed->process && known->outside == parsed->outside &&
        entity_matches(known, parsed))
        return entity_retain(known);
    struct entity *task = NULL;
    if (parsed->process)
        entity_update_thread(&task, parsed->process, parsed->id, parsed->tid, parsed->start_time,
                             parsed->name);
    else
        task = entity_new_process(parsed);
    map_put(&parser->recent, key, entity_retain(task));
    entity_release(known);
    return task;
}

static struct entity *intern_cpu(struct snapshot_parser *parser, unsigned number)
{
    struct entity *cpu = map_get(&parser->recent, KEY_OF_CPU | number);
    if (!cpu)
        map_put(&parser->recent, KEY_OF_CPU | number, cpu = entity_new_cpu(number));
    return cpu;
}

static const char *read_text(struct varint_reader *in)
{
    const char *text = varint_read_text(in);
    in->failed |= !in->failed && in->at - text > STORED_TEXT_MAX + 1;
    return text;
}

static void charge(struct parse_state *state, size_t bytes)
{
    state->budget -= (int64_t)bytes;
    state->in->failed |= state->budget < 0;
}

static void read_names(struct parse_state *state, struct entity *process)
{
    struct varint_reader names = state->names;
    if (!names.at || varint_read(&names) != state->tasks.length + 1)
        return;
    process->program = read_text(&names);
    process->container = read_text(&names);
    state->names = names;
    state->in->failed |= names.failed;
}

static void read_task(struct parse_state *state, struct entity *linked)
{
    struct varint_reader *in = state->in;
    uint64_t flags = varint_read(in);
    uint64_t id = varint_read_up_to(in, ID_MAX);
    bool thread = flags & STORED_TASK_THREAD;
    struct entity parsed = {.outside = flags & STORED_TASK_OUTSIDE};
    parsed.pid = parsed.tid = (pid_t)varint_read_up_to(in, INT32_MAX);
    parsed.start_time = (int64_t)varint_read_up_to(in, FRAME_TIME_MAX - 1);
    parsed.name = read_text(in);
    parsed.id = id_of(state->parser, id, &parsed);
    in->failed |= linked ? linked->process != NULL : thread;
    if (!thread) {
        parsed.parent = linked;
        parsed.ppid = (pid_t)varint_read_up_to(in, INT32_MAX);
        parsed.uid = (uid_t)varint_read_up_to(in, UINT32_MAX);
        parsed.user = read_text(in);
        parsed.cgroup = read_text(in);
        parsed.cmdline = read_text(in);
        read_names(state, &parsed);
    } else if (linked) {
        parsed = (struct entity){.id = parsed.id,
                                 .pid = linked->pid,
                                 .tid = parsed.tid,
                                 .ppid = linked->ppid,
                                 .uid = linked->uid,
                                 .start_time = parsed.start_time,
                                 .name = parsed.name,
                                 .cmdline = linked->cmdline,
                                 .user = linked->user,
                                 .cgroup = linked->cgroup,
                                 .program = linked->program,
                                 .container = linked->container,
                                 .process = linked,
                                 .outside = linked->outside};
    }
    if (in->failed)
        return;
    struct entity *task = intern_task(state->parser, &parsed);
    list_add(&state->tasks, task);
    charge(state, task->bytes + task->shared_bytes);
}

/* Tasks are numbered from 1. Returns NULL for 0. */
static struct entity *task_numbered(const struct parse_state *state, uint64_t number)
{
    return number > 0 && state->tasks.items ? state->tasks.items[number - 1] : NULL;
}

static void read_tasks(struct parse_state *state)
{
    const struct list *tasks = &state->tasks;
    for (uint64_t link; (link = varint_read_up_to(state->in, tasks->length + 1));) {
        state->in->failed |= tasks->length == STORED_ITEMS_MAX;
        read_task(state, task_numbered(state, link - 1));
    }
}

static void read_counts(const struct parse_state *state, struct count *counts)
{
    const struct snapshot_parser *parser = state->parser;
    struct varint_reader in = *state->in;
    struct count stored[EVENTS_MAX];
    for (size_t i = 0; i < parser->stored_events; i++) {
        stored[i].quality = (unsigned)varint_read_up_to(&in, (1U << QUALITY_FLAGS) - 1);
        stored[i].value = quality_known(stored[i].quality) ? varint_read(&in) : 0;
    }
    *state->in = in;
    for (size_t i = 0; i < parser->events; i++)
        counts[i] = parser->sources[i] >= 0 ? stored[parser->sources[i]]
                                            : (struct count){.quality = QUALITY_NOT_ATTACHED};
}

enum list_kind { OF_PROCESSES, OF_THREADS, OF_PARTS, OF_CPUS };

/* Returns NULL if the input is not valid. */
static struct row *add_row(struct parse_state *state, struct rows *rows, enum list_kind kind)
{
    struct varint_reader *in = state->in;
    uint64_t number =
        varint_read_up_to(in, kind == OF_CPUS ? SCOPE_CPUS_MAX - 1 : state->tasks.length);
    struct entity *task = kind == OF_CPUS ? intern_cpu(state->parser, (unsigned)number)
                                          : task_numbered(state, number);
    in->failed |= kind != OF_CPUS && (!task || !task->id || (task->process && kind != OF_THREADS));
    struct row *row = NULL;
    if (task && !in->failed) {
        row = rows_add(rows, task);
        if (kind == OF_PARTS)
            row->key = entity_part_key(task);
        charge(state, row_size(rows->events) + entity_process(task)->bytes +
                          entity_process(task)->shared_bytes + (task->process ? task->bytes : 0));
    }
    return row;
}

static void read_rows(struct parse_state *state, struct rows *rows, enum list_kind kind)
{
    struct varint_reader *in = state->in;
    struct row *row;
    size_t left = (size_t)varint_read_up_to(in, STORED_ITEMS_MAX);
    /* The number is not trusted, but the tasks have been paid for. */
    rows_reserve(rows, MIN(left, state->tasks.length));
    for (; left > 0 && (row = add_row(state, rows, kind)); left--) {
        uint64_t flags = varint_read(in);
        row->exited = flags & STORED_ROW_EXITED;
        row->split = flags & STORED_ROW_SPLIT;
        row->divided = flags & STORED_ROW_DIVIDED;
        row->named = flags & STORED_ROW_NAMED;
        uint8_t task_state = flags >> STORED_ROW_STATE_SHIFT & STORED_ROW_STATE_MASK;
        row->state = task_state <= STATE_BLOCKED ? task_state : STATE_UNKNOWN;
        for (size_t field = 0; field < MEMORY_FIELDS; field++)
            row->memory.bytes[field] = varint_read(in) - 1;
        for (size_t i = 0; i < CPU_MASK_LOW_WORDS; i++) {
            uint64_t word = varint_read(in);
            if (word)
                packed_cpus_put_word(&row->cpus, i, word);
        }
        charge(state, packed_cpus_bytes(&row->cpus));
        read_counts(state, row->counts);
    }
}

#define STORED_LISTS(snapshot)                                                                   \
    {                                                                                            \
        &(snapshot)->processes, &(snapshot)->threads, &(snapshot)->parts, &(snapshot)->departed, \
            &(snapshot)->cpus                                                                    \
    }

static void read_lists(struct parse_state *state, struct snapshot *snapshot)
{
    snapshot->gap = (int64_t)varint_read_up_to(state->in, FRAME_TIME_MAX - 1);
    struct rows *lists[] = STORED_LISTS(snapshot);
    const enum list_kind kinds[] = {OF_PROCESSES, OF_THREADS, OF_PARTS, OF_PROCESSES, OF_CPUS};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        read_rows(state, lists[i], kinds[i]);
}

/* Gives a row's CPUs from 255 on their numbers, if the recording has them. */
static void read_high_cpus(struct parse_state *state, struct packed_cpus *cpus)
{
    uint64_t last_low = packed_cpus_word(cpus, CPU_MASK_LOW_WORDS - 1);
    if (!(last_low & CPU_MASK_UNNUMBERED))
        return;
    size_t words = (size_t)varint_read_up_to(state->in, CPU_MASK_WORDS - CPU_MASK_LOW_WORDS);
    if (words == 0)
        return;
    /* This makes room for all the words at once. */
    packed_cpus_put_word(cpus, CPU_MASK_LOW_WORDS + words - 1, 0);
    packed_cpus_put_word(cpus, CPU_MASK_LOW_WORDS - 1, last_low & ~CPU_MASK_UNNUMBERED);
    for (size_t i = 0; i < words; i++)
        packed_cpus_put_word(cpus, CPU_MASK_LOW_WORDS + i, varint_read(state->in));
    charge(state, words * sizeof(uint64_t));
}

static void read_all_high_cpus(struct parse_state *state, struct snapshot *snapshot)
{
    for (; snapshot; snapshot = snapshot->idle) {
        struct rows *lists[] = STORED_LISTS(snapshot);
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            for (size_t i = 0; i < lists[list]->length; i++)
                read_high_cpus(state, &rows_at(lists[list], i)->cpus);
    }
}

static void read_numbers(struct varint_reader *in, struct snapshot *snapshot)
{
    snapshot->duration = (int64_t)varint_read_up_to(in, STORED_DURATION_MAX);
    snapshot->lost.process_events = varint_read(in);
    snapshot->lost.snapshots = varint_read(in);
    snapshot->lost.tasks = varint_read(in);
    snapshot->process_counts.processes = (size_t)varint_read_up_to(in, UINT32_MAX);
    snapshot->process_counts.without_counters = (size_t)varint_read_up_to(in, UINT32_MAX);
    snapshot->cost.cpu_time = (int64_t)varint_read_up_to(in, STORED_DURATION_MAX);
    snapshot->cost.rss = varint_read(in) - 1;
    snapshot->focus.pid = (pid_t)varint_read_up_to(in, INT32_MAX);
    snapshot->focus.rss = varint_read(in) - 1;
    snapshot->focus.peak = varint_read(in) - 1;
    snapshot->focus.swap = varint_read(in) - 1;
}

static void read_contention(struct parse_state *state, struct varint_reader *in,
                            struct contention *contention)
{
    contention->measured = true;
    size_t left = (size_t)varint_read_up_to(in, CONTENTION_PAIRS_MAX);
    contention->pairs = array_reserve(NULL, &contention->capacity, left, sizeof *contention->pairs);
    for (; left > 0; left--) {
        struct entity *waiter = task_numbered(state, varint_read_up_to(in, state->tasks.length));
        struct entity *runner = task_numbered(state, varint_read_up_to(in, state->tasks.length));
        uint64_t time = varint_read_up_to(in, STORED_DURATION_MAX) * MICROSECOND;
        in->failed |= !waiter || !runner || waiter->process || runner->process;
        if (waiter && runner)
            contention_add(contention, waiter, runner, time);
    }
    state->in->failed |= in->failed;
}

static void read_quotas(struct parse_state *state, struct varint_reader *in, struct quotas *quotas)
{
    quota_section_read(in, quotas);
    state->in->failed |= in->failed;
    charge(state, quotas_bytes(quotas));
}

static void read_machine(struct parse_state *state, struct varint_reader *in,
                         struct machine_load *machine)
{
    machine->length = (size_t)varint_read_up_to(in, SCOPE_CPUS_MAX);
    if (machine->length > 0)
        machine->cpus = xcalloc(machine->length, sizeof *machine->cpus);
    for (unsigned i = 0, next = 0; i < machine->length; i++) {
        struct cpu_ticks *cpu = &machine->cpus[i];
        cpu->cpu = next + (unsigned)varint_read_up_to(in, SCOPE_CPUS_MAX);
        next = cpu->cpu + 1;
        in->failed |= next > SCOPE_CPUS_MAX;
        for (size_t field = 0; field < CPU_STATES; field++)
            cpu->ticks[field] = varint_read_up_to(in, CPU_TICKS_MAX);
    }
    charge(state, machine->length * sizeof *machine->cpus);
    state->in->failed |= in->failed;
}

static void read_interrupts(struct parse_state *state, struct varint_reader *in, struct rows *rows)
{
    struct varint_reader *outer = state->in;
    struct row *row;
    state->in = in;
    for (uint64_t left = varint_read_up_to(in, SCOPE_CPUS_MAX);
         left > 0 && (row = add_row(state, rows, OF_CPUS)); left--)
        read_counts(state, row->counts);
    state->in = outer;
    outer->failed |= in->failed;
}

static void read_sections(struct parse_state *state, struct snapshot *snapshot)
{
    struct varint_reader content;
    for (uint64_t tag; (tag = section_read(state->in, &content)) != SECTION_TAG_END;) {
        if (tag == SECTION_TAG_PROFILE && !snapshot->profile)
            snapshot->profile = profile_parser_read(&state->parser->profiles, &content,
                                                    &state->tasks, state->budget);
        if (tag == SECTION_TAG_QUOTAS && snapshot->quotas.length == 0)
            read_quotas(state, &content, &snapshot->quotas);
        if (tag == SECTION_TAG_MACHINE && snapshot->machine.length == 0)
            read_machine(state, &content, &snapshot->machine);
        if (tag == SECTION_TAG_INTERRUPTS && snapshot->interrupts.length == 0)
            read_interrupts(state, &content, &snapshot->interrupts);
        if (tag == SECTION_TAG_CONTENTION && !snapshot->contention.measured)
            read_contention(state, &content, &snapshot->contention);
    }
}

struct snapshot *snapshot_parser_read(struct snapshot_parser *parser, struct varint_reader *in,
                                      int64_t *budget)
{
    struct parse_state state = {.parser = parser, .in = in, .budget = *budget};
    struct snapshot *snapshot = snapshot_new(parser->events);
    if (parser->recent.length > RECENT_MAX)
        map_free(&parser->recent, entity_release_value);
    read_numbers(in, snapshot);
    uint64_t flags = varint_read(in);
    snapshot->interrupted = flags & STORED_SNAPSHOT_INTERRUPTED;
    read_counts(&state, snapshot->total);
    if (flags & STORED_SNAPSHOT_TRAILER)
        state.names = section_find_by_trailer(in, SECTION_TAG_NAMES);
    read_tasks(&state);
    read_lists(&state, snapshot);
    if (varint_read_up_to(in, 1)) {
        snapshot->idle = snapshot_new(parser->events);
        read_lists(&state, snapshot->idle);
    }
    if (in->at < in->end)
        read_all_high_cpus(&state, snapshot);
    if (flags & STORED_SNAPSHOT_SECTIONS)
        read_sections(&state, snapshot);
    entities_release(&state.tasks);
    *budget = state.budget;
    if (in->failed) {
        snapshot_release(snapshot);
        return NULL;
    }
    snapshot_seal(snapshot);
    return snapshot;
}

void snapshot_parser_carry_over(struct snapshot_parser *parser, const struct snapshot *totals)
{
    snapshot_parser_free(parser);
    const struct rows *lists[] = {&totals->processes, &totals->threads};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->length; i++) {
            const struct row *row = rows_at(lists[list], i);
            struct entity *known = map_get(&parser->earlier, (uint64_t)row->entity->tid);
            if (row->exited || (known && known->start_time >= row->entity->start_time))
                continue;
            map_put(&parser->earlier, (uint64_t)row->entity->tid, entity_retain(row->entity));
            entity_release(known);
        }
    }
}

void snapshot_parser_free(struct snapshot_parser *parser)
{
    map_free(&parser->recent, entity_release_value);
    map_free(&parser->earlier, entity_release_value);
    profile_parser_free(&parser->profiles);
}
