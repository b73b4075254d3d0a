#include "data/entity.h"

#include <stdlib.h>
#include <string.h>

#include "data/cgroup_name.h"
#include "data/program_rules.h"
#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/text.h"

static const struct entity unlabelled = {.name = "",
                                         .cmdline = "",
                                         .user = "",
                                         .cgroup = "",
                                         .unit = "",
                                         .program = "",
                                         .container = "",
                                         .cgroup_title = "",
                                         .uid = (uid_t)-1};

static const struct {
    const char *name;
    size_t offset; /* of its text in struct entity */
} labels[] = {
    [LABEL_COMMAND] = {"command", offsetof(struct entity, name)},
    [LABEL_CMDLINE] = {"cmdline", offsetof(struct entity, cmdline)},
    [LABEL_UID] = {"uid", 0},
    [LABEL_USER] = {"user", offsetof(struct entity, user)},
    [LABEL_CGROUP] = {"cgroup", offsetof(struct entity, cgroup)},
    [LABEL_UNIT] = {"unit", offsetof(struct entity, unit)},
    [LABEL_PROGRAM] = {"program", offsetof(struct entity, program)},
    [LABEL_CONTAINER] = {"container", offsetof(struct entity, container)},
};

const char *label_name(enum label label)
{
    return labels[label].name;
}

const char *entity_label(const struct entity *entity, enum label label)
{
    const void *field = (const char *)entity + labels[label].offset;
    return label == LABEL_UID ? NULL : *(const char *const *)field;
}

/* Without its cgroup, it is unknown whether a process is in a container. */
static const char *container_title(const struct entity *process)
{
    return *process->container || !*process->cgroup ? process->container : HOST_GROUP_NAME;
}

static const char *cpu_cgroup_of(const struct entity *from)
{
    return from->cpu_cgroup ? from->cpu_cgroup : "";
}

/* One allocation holds an entity and, behind it, its texts. */
static struct entity *allocate(enum entity_kind kind, const struct entity *from, size_t text_bytes)
{
    struct entity *entity = xmalloc(sizeof *entity + text_bytes);
    *entity = (struct entity){
        .kind = kind,
        .id = from->id,
        .cmdline = from->cmdline,
        .user = from->user,
        .cgroup = from->cgroup,
        .unit = from->unit,
        .cpu_cgroup = cpu_cgroup_of(from),
        .program = from->program,
        .container = from->container,
        .cgroup_title = from->cgroup_title,
        .object = "",
        .uid = from->uid,
        .cpu = from->cpu,
        .pid = from->pid,
        .tid = from->tid,
        .ppid = from->ppid,
        .outside = from->outside,
        .start_time = from->start_time,
        .references = 1,
        .bytes = (uint32_t)(sizeof *entity + text_bytes),
    };
    return entity;
}

static const char *append_text(char **end, const char *text)
{
    const char *start = *end;
    *end = stpcpy(*end, text) + 1;
    return start;
}

/* A process that forks and exits, again and again, must not keep all of its ancestors. */
static bool keeps_parent(const struct entity *process)
{
    return process->parent && process->parent->ancestors < ANCESTORS_MAX;
}

/* In a PID namespace, any process can have the PID 2. */
static bool is_kernel_thread(const struct entity *process)
{
    return process->ppid == 2 &&
           (!process->parent || strcmp(process->parent->name, "kthreadd") == 0);
}

static const char *default_program(const struct entity *process, char program[PROGRAM_SIZE])
{
    return is_kernel_thread(process) ? process->name : program_of_command(process->name, program);
}

static bool is_given(const char *label)
{
    return label && *label;
}

static void short_id_of(const struct entity *from, char id[SHORT_ID_LENGTH + 1])
{
    const char *found = cgroup_container_id(from->cgroup);
    text_copy(id, SHORT_ID_LENGTH + 1, found ? found : "");
}

/* The labels that go with the cgroup take at most this much. */
static size_t cgroup_bytes(const struct entity *from, const char *container)
{
    const char *full_id = *container ? cgroup_container_id(from->cgroup) : NULL;
    return 2 * strlen(from->cgroup) + strlen(container) + strlen(cpu_cgroup_of(from)) + 4 +
           (full_id ? strlen(container) + strlen(full_id + CONTAINER_ID_LENGTH) + 1 : 0);
}

static void append_cgroup(struct entity *entity, char *end, const struct entity *from,
                          const char *container)
{
    entity->cgroup = append_text(&end, from->cgroup);
    entity->container = append_text(&end, container);
    entity->cpu_cgroup = append_text(&end, cpu_cgroup_of(from));
    entity->cgroup_title = entity->unit = end;
    cgroup_short_name(end, from->cgroup);
    if (*container && cgroup_container_id(from->cgroup)) {
        end += strlen(end) + 1;
        entity->cgroup_title = end;
        stpcpy(stpcpy(end, container), entity->unit + SHORT_ID_LENGTH);
    }
    entity->cgroup_hash = text_hash(entity->cgroup);
    entity->container_hash = text_hash(container_title(entity));
}

static void share_cgroup(struct entity *entity, const struct entity *parent)
{
    entity->cgroup = parent->cgroup;
    entity->container = parent->container;
    entity->cpu_cgroup = parent->cpu_cgroup;
    entity->unit = parent->unit;
    entity->cgroup_title = parent->cgroup_title;
    entity->cgroup_hash = parent->cgroup_hash;
    entity->container_hash = parent->container_hash;
}

/* Most processes are in their parent's cgroup, and then point to the parent's texts for it. */
static struct entity *copy(enum entity_kind kind, const struct entity *from)
{
    char id[SHORT_ID_LENGTH + 1];
    char cut[PROGRAM_SIZE];
    const char *usual = kind == ENTITY_PROCESS ? default_program(from, cut) : from->name;
    const char *program = kind == ENTITY_PROCESS && is_given(from->program) ? from->program : usual;
    short_id_of(from, id);
    const char *container = is_given(from->container) ? from->container : id;
    struct entity *parent = keeps_parent(from) ? from->parent : NULL;
    bool shares = parent && strcmp(parent->cgroup, from->cgroup) == 0 &&
                  strcmp(parent->container, container) == 0 &&
                  strcmp(parent->cpu_cgroup, cpu_cgroup_of(from)) == 0;
    size_t for_cgroup = cgroup_bytes(from, container);
    size_t for_names =
        strlen(from->name) + strlen(from->cmdline) + strlen(from->user) + strlen(program) + 4;
    struct entity *entity = allocate(kind, from, for_names + (shares ? 0 : for_cgroup));
    char *end = (char *)(entity + 1);
    entity->name = append_text(&end, from->name);
    entity->cmdline = append_text(&end, from->cmdline);
    entity->user = append_text(&end, from->user);
    entity->program = append_text(&end, program);
    if (shares)
        share_cgroup(entity, parent);
    else
        append_cgroup(entity, end, from, container);
    entity->shared_bytes = shares ? (uint32_t)for_cgroup : 0;
    entity->parent = parent ? entity_retain(parent) : NULL;
    entity->ancestors = parent ? parent->ancestors + 1 : 0;
    entity->name_hash = text_hash(entity->name);
    entity->program_hash = text_hash(entity->program);
    entity->has_own_program = strcmp(program, usual) != 0;
    entity->has_own_container = strcmp(container, id) != 0;
    return entity;
}

struct entity entity_fields(const struct entity *entity)
{
    struct entity fields = {0};
    memcpy(&fields, entity, offsetof(struct entity, name_hash));
    return fields;
}

struct entity *entity_new_process(const struct entity *from)
{
    return copy(ENTITY_PROCESS, from);
}

struct entity *entity_new_cpu(unsigned cpu)
{
    char name[16];
    text_format(name, sizeof name, "cpu%u", cpu);
    struct entity from = unlabelled;
    from.id = entity_cpu_id(cpu);
    from.name = name;
    from.cpu = cpu;
    return copy(ENTITY_CPU, &from);
}

struct entity *entity_new_function(const char *name, const char *object)
{
    struct entity *function =
        allocate(ENTITY_FUNCTION, &unlabelled, strlen(name) + strlen(object) + 2);
    char *end = (char *)(function + 1);
    function->name = append_text(&end, name);
    function->object = append_text(&end, object);
    function->id = hash_mix(text_hash(object), text_hash(name));
    return function;
}

struct entity *entity_new_group(uint64_t id, const struct entity *member, enum label key,
                                enum label title)
{
    struct entity from = unlabelled;
    from.id = id;
    from.outside = member->outside;
    from.name = title == LABEL_CONTAINER ? container_title(member) : entity_label(member, title);
    if (title == LABEL_UNIT)
        from.name = member->cgroup_title;
    if (!*from.name && title != LABEL_COMMAND && title != LABEL_PROGRAM)
        from.name = "[unknown]";
    if (key == LABEL_UID)
        from.uid = member->uid;
    if (title == LABEL_USER)
        from.user = member->user;
    if (key == LABEL_CGROUP || key == LABEL_UNIT)
        from.cgroup = member->cgroup;
    if (key == LABEL_CONTAINER || key == LABEL_CGROUP)
        from.container = member->container;
    /* Where a task shows its command line, a group shows its key in full. */
    if (key == LABEL_CGROUP || key == LABEL_UNIT || key == LABEL_CMDLINE)
        from.cmdline = entity_label(member, key);
    return copy(ENTITY_GROUP, &from);
}

struct entity *entity_update_thread(struct entity **thread, struct entity *process, uint64_t id,
                                    pid_t tid, int64_t start_time, const char *name)
{
    if (*thread && (*thread)->process == process && strcmp((*thread)->name, name) == 0)
        return *thread;
    struct entity *updated = allocate(ENTITY_THREAD, process, strlen(name) + 1);
    char *end = (char *)(updated + 1);
    updated->id = id;
    updated->tid = tid;
    updated->start_time = start_time;
    updated->name = append_text(&end, name);
    updated->process = entity_retain(process);
    entity_release(*thread);
    return *thread = updated;
}

bool entity_descends(const struct entity *process, const struct entity *ancestor)
{
    while (process && process->id != ancestor->id && process->start_time >= ancestor->start_time)
        process = process->parent;
    return process && process->id == ancestor->id;
}

uint64_t entity_part_key(const struct entity *process)
{
    enum { PART_HASH_BITS = 24 };
    uint64_t mixed =
        (process->name_hash + 3 * process->cgroup_hash + 5 * process->program_hash + process->uid) *
        UINT64_C(0x9e3779b97f4a7c15);
    return process->id << PART_HASH_BITS | mixed >> (64 - PART_HASH_BITS);
}

struct entity *entity_retain(struct entity *entity)
{
    atomic_fetch_add_explicit(&entity->references, 1, memory_order_relaxed);
    return entity;
}

void entity_release(struct entity *entity)
{
    while (entity && atomic_fetch_sub(&entity->references, 1) == 1) {
        struct entity *next = entity->process ? entity->process : entity->parent;
        free(entity);
        entity = next;
    }
}

void entity_release_value(void *entity)
{
    entity_release(entity);
}

void entities_release(struct list *entities)
{
    for (size_t i = 0; i < entities->length; i++)
        entity_release(entities->items[i]);
    list_free(entities);
}

bool entity_matches(const struct entity *task, const struct entity *fields)
{
    return task->id == fields->id && task->pid == fields->pid && task->tid == fields->tid &&
           task->ppid == fields->ppid &&
           task->parent == (keeps_parent(fields) ? fields->parent : NULL) &&
           task->uid == fields->uid && task->start_time == fields->start_time &&
           strcmp(task->name, fields->name) == 0 && strcmp(task->cmdline, fields->cmdline) == 0 &&
           strcmp(task->user, fields->user) == 0 && strcmp(task->cgroup, fields->cgroup) == 0 &&
           strcmp(task->cpu_cgroup, cpu_cgroup_of(fields)) == 0 &&
           (is_given(fields->program) ? strcmp(task->program, fields->program) == 0
                                      : !task->has_own_program) &&
           (is_given(fields->container) ? strcmp(task->container, fields->container) == 0
                                        : !task->has_own_container);
}
