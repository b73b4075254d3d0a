/* Which slowdowns are one incident, and whose cause stands for it. */
#include "analysis/incidents.h"
#include "unit.h"

enum { SERVER, CLIENT, BUILD, WORKER, TARGETS };

static struct target targets[TARGETS];
static struct slowdown_entry entries[8];
static struct slowdown_list list = {.items = entries};

static int start(void **state)
{
    static const char *const names[] = {"server", "client", "build", "server"};
    (void)state;
    list.length = 0;
    for (int i = 0; i < TARGETS; i++) {
        struct entity *process = entity_new_process(&(struct entity){
            .id = (uint64_t)i + 1, .name = names[i], .cmdline = "", .user = "", .cgroup = ""});
        targets[i] = target_new(i == SERVER ? GROUP_PROGRAM : GROUP_PROCESS, process);
        entity_release(process);
    }
    return 0;
}

static int stop(void **state)
{
    (void)state;
    for (int i = 0; i < TARGETS; i++)
        entity_release(targets[i].entity);
    return 0;
}

/* Each one added is less severe than those before. `culprit` matters only for a neighbour. */
static struct slowdown_entry *add(int victim, int from, int to, enum cause_kind kind, int culprit)
{
    struct slowdown_entry *entry = &entries[list.length++];
    *entry = (struct slowdown_entry){&targets[victim],
                                     victim == WORKER ? &targets[SERVER] : NULL,
                                     .start = from * SECOND,
                                     .end = to * SECOND,
                                     .interval = SECOND,
                                     .lost = (100 - (double)list.length) * SECOND,
                                     .judged = {{.number = 80}, {.number = 40}},
                                     .cause.kind = kind,
                                     .suspect_count = kind == CAUSE_NEIGHBOUR,
                                     .suspects[0].target = targets[culprit]};
    return entry;
}

/* Each incident as its start, its end, its number of slowdowns, and its cause. */
static void assert_incidents(const char *wanted)
{
    struct incidents incidents = incidents_find(&list);
    char text[256] = "";
    for (const struct incident *at = incidents.items; at && at < incidents.items + incidents.length;
         at++)
        text_append(text, sizeof text, "%s%.0f-%.0f %zu %s", *text ? ", " : "",
                    clock_seconds(at->period.start), clock_seconds(at->period.end),
                    at->slowdowns.length,
                    at->explained->suspect_count ? at->explained->suspects[0].target.entity->name
                                                 : cause_name(at->explained->cause.kind));
    incidents_free(&incidents);
    assert_string_equal(text, wanted);
}

TEST(a_victim_is_not_the_cause_if_another_slowdown_names_an_outsider)
{
    add(CLIENT, 10, 30, CAUSE_NEIGHBOUR, SERVER);
    add(SERVER, 12, 31, CAUSE_NEIGHBOUR, BUILD);
    assert_incidents("10-31 2 build");
}

TEST(the_steps_of_a_ramp_are_one_incident_and_the_sum_decides_the_order)
{
    add(SERVER, 100, 110, CAUSE_QUOTA, 0);
    add(SERVER, 10, 20, CAUSE_NEIGHBOUR, BUILD);
    add(SERVER, 32, 40, CAUSE_NEIGHBOUR, BUILD);
    add(SERVER, 21, 30, CAUSE_NEIGHBOUR, BUILD);
    assert_incidents("10-40 3 build, 100-110 1 quota");
}

TEST(a_quota_of_all_day_does_not_absorb_other_slowdowns)
{
    add(SERVER, 0, 9000, CAUSE_QUOTA, 0)->without_onset = true;
    add(CLIENT, 10, 30, CAUSE_NEIGHBOUR, BUILD);
    add(CLIENT, 50, 60, CAUSE_UNKNOWN, 0);
    add(CLIENT, 70, 80, CAUSE_UNKNOWN, 0)->judged.during.number = 70;
    assert_incidents("0-9000 1 quota, 10-30 1 build, 50-60 1 unknown");
}

TEST(a_worker_counts_only_if_it_alone_suffered_from_something_new)
{
    add(SERVER, 10, 30, CAUSE_NEIGHBOUR, BUILD);
    add(WORKER, 10, 30, CAUSE_NEIGHBOUR, BUILD);
    add(WORKER, 40, 50, CAUSE_NEIGHBOUR, SERVER);
    add(WORKER, 60, 70, CAUSE_NEIGHBOUR, CLIENT)->suspects[0].activity =
        (struct change_of_level){{.number = 50}, {.number = 60}};
    add(WORKER, 80, 90, CAUSE_IO, 0);
    assert_incidents("10-30 1 build, 80-90 1 io");
}

TEST(a_small_loss_is_an_incident_only_if_it_lasts)
{
    add(SERVER, 100, 200, CAUSE_IO, 0)->lost = 3 * SECOND;
    add(SERVER, 10, 12, CAUSE_IO, 0)->lost = 500 * MILLISECOND;
    add(CLIENT, 50, 52, CAUSE_IO, 0)->lost = 60 * MILLISECOND;
    assert_incidents("100-200 1 io, 10-12 1 io");
}

#define INCIDENT_TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)
RUN_TESTS(INCIDENT_TEST(a_victim_is_not_the_cause_if_another_slowdown_names_an_outsider),
          INCIDENT_TEST(the_steps_of_a_ramp_are_one_incident_and_the_sum_decides_the_order),
          INCIDENT_TEST(a_quota_of_all_day_does_not_absorb_other_slowdowns),
          INCIDENT_TEST(a_small_loss_is_an_incident_only_if_it_lasts),
          INCIDENT_TEST(a_worker_counts_only_if_it_alone_suffered_from_something_new))
