#include "counter/advice.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

const char advice_on_held_pmu[] =
    "Another tool holds the PMU (EBUSY). Fix: stop it; lsof | grep perf_event finds it";

/* Debian's level 3 and Ubuntu's 4, which forbid everything. */
static bool is_locked_down(const struct machine *machine)
{
    return machine->paranoid > 2;
}

bool advice_is_lower_paranoid(const struct machine *machine)
{
    return machine->refusal == EACCES && is_locked_down(machine) && geteuid() != 0;
}

void advice_on_refusal(const struct machine *machine, const char *program, char text[NOTICE_SIZE])
{
    if (machine->refusal == EBUSY)
        text_copy(text, NOTICE_SIZE, advice_on_held_pmu);
    else if (advice_is_lower_paranoid(machine))
        text_copy(text, NOTICE_SIZE,
                  "Counters are not allowed. Fix: sudo sysctl kernel.perf_event_paranoid=2");
    else if (machine->filtered || geteuid() == 0)
        text_format(text, NOTICE_SIZE,
                    "This container or sandbox forbids counters. Fix: docker run --cap-add %s",
                    is_locked_down(machine) ? "SYS_ADMIN" : "PERFMON");
    else if (machine->refusal == ENOSYS)
        text_copy(text, NOTICE_SIZE, "This kernel has no counters: it lacks CONFIG_PERF_EVENTS.");
    else
        text_format(text, NOTICE_SIZE, "Counters are refused (%s). Fix: sudo %s",
                    strerror(machine->refusal), program);
}

void advice_on_event(const struct machine *machine, int refusal, struct run_event *event)
{
    const char *reason = "this CPU does not have it";
    event->quality = QUALITY_UNSUPPORTED;
    if (!machine->has_pmu) {
        reason = "this machine has no PMU";
    } else if (refusal != EBUSY && (machine->refusal || refusal == EACCES || refusal == EPERM)) {
        event->quality = QUALITY_DENIED;
        reason = "no permission to open counters";
    } else if (refusal == EBUSY) {
        event->quality = QUALITY_NOT_SCHEDULED;
        reason = "another tool holds the PMU (EBUSY)";
    } else if (error_is_shortage(refusal)) {
        event->quality = QUALITY_NOT_ATTACHED;
        reason = strerror(refusal);
    }
    text_copy(event->reason, sizeof event->reason, reason);
}

/* One line for the events that share the first reason found. */
static void explain_missing_events(struct run *run)
{
    const char *reason = NULL;
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        if (!event->quality || (reason && strcmp(reason, event->reason) != 0))
            continue;
        char name[NAME_SIZE];
        name_with_dashes(name, event->name);
        text_append(names, sizeof names, "%s%s", reason ? ", " : "", name);
        reason = event->reason;
    }
    if (reason)
        run_add_notice(run, "Cannot count %s: %s.", names, reason);
}

/* Privilege brings no counters where there is no PMU, so nothing here may suggest sudo. */
static void advise_without_pmu(const struct machine *machine, const struct limits *limits,
                               struct run *run)
{
    bool missed = false;
    for (size_t i = 0; i < run->event_count; i++)
        missed |= run->events[i].quality != 0;
    if (missed && machine->virtual)
        run_add_notice(run, "No hardware counters: this VM has no PMU. "
                            "Fix: enable its virtual PMU.");
    else if (missed)
        run_add_notice(run, "No hardware counters: the kernel found no PMU. "
                            "In a VM, enable the virtual PMU.");
    if (limits->hidepid)
        run_add_notice(run, "/proc hides other users' processes (hidepid). "
                            "Fix, as root: mount -o remount,hidepid=0 /proc");
}

void advice_on_run(const struct machine *machine, const struct limits *limits, struct run *run)
{
    if (!machine->has_pmu) {
        advise_without_pmu(machine, limits, run);
        return;
    }
    if (machine->busy) {
        run_add_notice(run, "%s", advice_on_held_pmu);
    } else if (machine->refusal) {
        char text[NOTICE_SIZE];
        advice_on_refusal(machine, limits->program, text);
        run_add_notice(run, "%s", text);
    } else if (!limits->counters) {
        run_add_notice(run, "The proc engine has no counters. Fix: leave out --engine proc");
    } else if (limits->other_users) {
        run_add_notice(run, "Only your own processes have counters%s. Fix: sudo %s",
                       machine->kernel_level ? "" : ", at user level", limits->program);
    } else if (!machine->kernel_level) {
        run_add_notice(run, "Kernel time is not counted. "
                            "Fix: sudo sysctl kernel.perf_event_paranoid=1");
    }
    if (limits->hidepid)
        run_add_notice(run, "/proc hides other users' processes (hidepid). Fix: sudo %s",
                       limits->program);
    if (limits->counters)
        explain_missing_events(run);
}
