#include "unit.h"

enum { PROCESSES = 60 };

static struct entity *new_task(pid_t pid, const char *name, struct entity *parent)
{
    struct entity *task = entity_new_process(&(struct entity){.id = (uint64_t)pid,
                                                              .pid = pid,
                                                              .tid = pid,
                                                              .name = name,
                                                              .cmdline = "",
                                                              .user = "",
                                                              .cgroup = "",
                                                              .parent = parent});
    assert_non_null(task);
    return task;
}

static struct row *add_row(struct rows *rows, struct entity *task, uint64_t time)
{
    struct row *row = rows_add(rows, task);
    assert_non_null(row);
    row->counts[FAKE_CLOCK].value = time;
    return row;
}

static uint64_t time_of(const struct entry *entry)
{
    return entry->row->counts[FAKE_CLOCK].value;
}

/* Each row follows its parent, after the siblings that used more. */
static void assert_arranged(const struct result *result)
{
    const struct entry *line[PROCESSES + 1] = {0};
    for (const struct entry *at = result->entries; at < result->entries + result->length; at++) {
        uint32_t depth = at->branch.depth;
        assert_ptr_equal(at->row->entity->parent, depth ? line[depth - 1]->row->entity : NULL);
        if (line[depth]) {
            assert_true(time_of(line[depth]) >= time_of(at));
            assert_true(line[depth]->branch.has_next_sibling >> depth & 1);
        }
        line[depth] = at;
        line[depth + 1] = NULL;
    }
}

TEST(each_row_of_a_tree_is_the_sum_of_its_subtree)
{
    struct column cpu = column_named("cpu");
    for (uint64_t round = 1, seed = 5; round <= 50; round++) {
        struct model model = new_model();
        struct snapshot *snapshot = fake_snapshot();
        struct entity *tasks[PROCESSES + 1] = {0};
        uint64_t sums[PROCESSES + 1] = {0};
        for (pid_t pid = 1; pid <= PROCESSES; pid++) {
            tasks[pid] = new_task(pid, "name", tasks[random_below(&seed, (uint64_t)pid)]);
            uint64_t time = random_below(&seed, 2) * (1 + random_below(&seed, 1000));
            if (time)
                add_row(&snapshot->processes, tasks[pid], time);
            for (const struct entity *task = tasks[pid]; task; task = task->parent)
                sums[task->pid] += time;
        }
        fake_publish(&model, snapshot);
        struct result result = {0};
        query_run(&model, &(struct query){.tree = true, .order = column_order(&cpu, false, 0)},
                  &result);
        assert_arranged(&result);
        for (size_t i = 0; i < result.length; i++) {
            struct target_counts work;
            struct entity *task = result.entries[i].row->entity;
            target_sum(&(struct target){task, GROUP_PROCESS, true}, model.run, snapshot, &work);
            assert_int_equal(time_of(&result.entries[i]), sums[task->pid]);
            assert_int_equal(work.counts[FAKE_CLOCK].value, sums[task->pid]);
            sums[task->pid] = 0;
        }
        for (pid_t pid = 1; pid <= PROCESSES; pid++) {
            assert_int_equal(sums[pid], 0);
            entity_release(tasks[pid]);
        }
        result_free(&result);
        model_free(&model);
    }
}

TEST(a_lineage_is_bounded)
{
    struct entity *task = NULL;
    for (pid_t pid = 1; pid < 1000; pid++) {
        struct entity *parent = task;
        task = new_task(pid, "name", parent);
        entity_release(parent);
        size_t ancestors = 0;
        for (const struct entity *above = task->parent; above; above = above->parent)
            ancestors++;
        assert_in_range(ancestors, 0, ANCESTORS_MAX);
    }
    entity_release(task);
}

TEST(the_members_of_a_command_have_only_their_work_under_that_name)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    struct entity *tasks[] = {new_task(1, "sh", NULL), new_task(1, "cc", NULL),
                              new_task(2, "sh", NULL)};
    add_row(&snapshot->processes, tasks[1], 30)->divided = true;
    add_row(&snapshot->parts, tasks[0], 10)->key = entity_part_key(tasks[0]);
    add_row(&snapshot->parts, tasks[1], 20)->key = entity_part_key(tasks[1]);
    add_row(&snapshot->processes, tasks[2], 5);
    fake_publish(&model, snapshot);

    struct column cpu = column_named("cpu");
    struct result result = {0};
    struct query query = {
        .within = {grouping_new_entity(GROUP_COMMAND, tasks[0]), GROUP_COMMAND, false},
        .order = column_order(&cpu, false, 0)};
    query_run(&model, &query, &result);
    assert_int_equal(result.length, 2);
    assert_int_equal(time_of(&result.entries[0]), 10);
    assert_int_equal(time_of(&result.entries[1]), 5);
    entity_release(query.within.entity);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        entity_release(tasks[i]);
    result_free(&result);
    model_free(&model);
}

RUN_TESTS(cmocka_unit_test(each_row_of_a_tree_is_the_sum_of_its_subtree),
          cmocka_unit_test(a_lineage_is_bounded),
          cmocka_unit_test(the_members_of_a_command_have_only_their_work_under_that_name))
