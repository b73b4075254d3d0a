#include "collect/hints.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/permission_fixes.h"
#include "util/capabilities.h"
#include "util/text.h"

const char hint_on_held_pmu[] =
    "Another tool holds the PMU (EBUSY). Fix: stop it; lsof | grep perf_event finds it";

/* Debian's level 3 and Ubuntu's 4, which forbid everything. */
static bool is_locked_down(const struct pmu_support *machine)
{
    return machine->paranoid > 2;
}

bool hint_is_lower_paranoid(const struct pmu_support *machine)
{
    return machine->refusal == EACCES && is_locked_down(machine) && geteuid() != 0;
}

static void join(char text[NOTICE_SIZE], const char *problem, const struct pmu_support *machine,
                 struct fix fix)
{
    text_format(text, NOTICE_SIZE, "%s. Fix%s: %s", problem,
                fix.on_host && machine->container ? ", on the host" : "", fix.command);
    if (fix.risk && !fix.risk_is_plain)
        text_append(text, NOTICE_SIZE, " (risk: %s)", fix.risk);
}

void hint_on_refusal(const struct pmu_support *machine, const char *program, char text[NOTICE_SIZE])
{
    char problem[NOTICE_SIZE];
    text_format(problem, sizeof problem, "Counters are refused (%s)", strerror(machine->refusal));
    if (machine->refusal == EBUSY)
        text_copy(text, NOTICE_SIZE, hint_on_held_pmu);
    else if (machine->filtered)
        join(text, "A seccomp profile forbids counters", machine, fix_for_seccomp(machine));
    else if (hint_is_lower_paranoid(machine))
        join(text, "Counters are not allowed", machine, fix_for_paranoid(2));
    else if (machine->refusal == ENOSYS)
        text_copy(text, NOTICE_SIZE, "This kernel has no counters: it lacks CONFIG_PERF_EVENTS.");
    else if (capability_is_effective(CAP_SYS_ADMIN))
        text_format(text, NOTICE_SIZE, "%s. SELinux or AppArmor may be the cause.", problem);
    else
        join(
            text, problem, machine,
            fix_for_privilege(machine, program, is_locked_down(machine) ? "SYS_ADMIN" : "PERFMON"));
}

void hint_on_descriptors(const char *problem, char text[NOTICE_SIZE])
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    text_format(text, NOTICE_SIZE, "The limit of %llu open files %s. Fix: %s",
                (unsigned long long)limit.rlim_max, problem, fix_for_descriptors().command);
}

void hint_on_warnings(size_t capacity, bool short_of_descriptors, struct run *run)
{
    char out_of_counters[NOTICE_SIZE];
    if (short_of_descriptors)
        hint_on_descriptors("leaves threads without counters", out_of_counters);
    else
        text_format(out_of_counters, NOTICE_SIZE,
                    "The %s engine has counters for only %zu threads. "
                    "Fix: --engine bpf, or count fewer processes",
                    run->engine, capacity);
    run->warnings[WARNING_OUT_OF_COUNTERS] = notice_parse(NOTICE_OTHER, out_of_counters);
    run->warnings[WARNING_IMPLAUSIBLE] = notice_parse(
        NOTICE_OTHER, "Cycles or instructions are implausible (!) for the CPU time: a broken PMU?");
    run->warnings[WARNING_SHORT_INTERVAL] =
        notice_parse(NOTICE_OTHER, "The interval is too short for PAPI to estimate so many events. "
                                   "Fix: a longer -d, or --engine perf");
}

void hint_on_event(const struct pmu_support *machine, int refusal, struct run_event *event)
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
        run_add_notice(run, NOTICE_MISSING_EVENTS, "Cannot count %s: %s.", names, reason);
}

/* Privilege brings no counters where there is no PMU, so nothing here may suggest sudo. */
static void advise_without_pmu(const struct pmu_support *machine, const struct limits *limits,
                               struct run *run)
{
    bool missed = false;
    for (size_t i = 0; i < run->event_count; i++)
        missed |= run->events[i].quality != 0;
    if (missed && machine->virtual)
        run_add_notice(run, NOTICE_MISSING_EVENTS,
                       "No hardware counters: this VM has no PMU. "
                       "Fix: enable its virtual PMU.");
    else if (missed)
        run_add_notice(run, NOTICE_MISSING_EVENTS,
                       "No hardware counters: the kernel found no PMU. "
                       "In a VM, enable the virtual PMU.");
    if (limits->hidepid)
        run_add_notice(run, NOTICE_OTHER,
                       "/proc hides other users' processes (hidepid). "
                       "Fix, as root: mount -o remount,hidepid=0 /proc (risk: %s)",
                       risk_of_showing_processes);
}

void hint_on_run(const struct pmu_support *machine, const struct limits *limits, struct run *run)
{
    if (!machine->has_pmu) {
        advise_without_pmu(machine, limits, run);
        return;
    }
    char text[NOTICE_SIZE];
    if (machine->busy) {
        run_add_notice(run, NOTICE_OTHER, "%s", hint_on_held_pmu);
    } else if (machine->refusal) {
        hint_on_refusal(machine, limits->program, text);
        run_add_notice(run, NOTICE_OTHER, "%s", text);
    } else if (!limits->counters && *limits->engine_refusal) {
        run_add_notice(run, NOTICE_OTHER, "%s", limits->engine_refusal);
    } else if (!limits->counters) {
        run_add_notice(run, NOTICE_OTHER,
                       "The proc engine has no counters. Fix: leave out --engine proc");
    } else if (limits->other_users) {
        join(text,
             machine->kernel_level ? "Only your own processes have counters"
                                   : "Only your own processes have counters, at user level",
             machine, fix_for_privilege(machine, limits->program, "PERFMON"));
        run_add_notice(run, NOTICE_OTHER, "%s", text);
    } else if (!machine->kernel_level) {
        join(text, "Kernel time is not counted", machine, fix_for_paranoid(1));
        run_add_notice(run, NOTICE_OTHER, "%s", text);
    }
    if (limits->hidepid)
        run_add_notice(run, NOTICE_OTHER,
                       "/proc hides other users' processes (hidepid). Fix: sudo %s",
                       limits->program);
    if (limits->counters)
        explain_missing_events(run);
}
