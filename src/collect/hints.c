#include "collect/hints.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/permission_fixes.h"
#include "collect/virtual_pmu.h"
#include "data/time_parts.h"
#include "util/capabilities.h"
#include "util/text.h"

#define BUSY_PMU "Another tool holds the PMU (EBUSY)."
#define BUSY_PMU_FIX "Fix: stop it; lsof | grep perf_event finds it"

const char hint_on_busy_pmu[] = BUSY_PMU " " BUSY_PMU_FIX;
static const struct notice busy_pmu = {.text = BUSY_PMU, .fix = BUSY_PMU_FIX};

static void add_notice(struct run *run, struct notice notice)
{
    if (run->notice_count < NOTICES_MAX)
        run->notices[run->notice_count++] = notice;
}

bool hint_is_lower_paranoid(const struct pmu_support *support)
{
    return support->open_errno == EACCES && pmu_support_is_locked_down(support) && geteuid() != 0;
}

static struct notice notice_with_fix(const char *problem, const struct pmu_support *support,
                                     struct fix fix)
{
    struct notice notice = {0};
    text_format(notice.text, NOTICE_SIZE, "%s.", problem);
    text_format(notice.fix, NOTICE_SIZE, "Fix%s: %s",
                fix.on_host && support->container ? ", on the host" : "", fix.command);
    if (fix.risk && !fix.risk_is_obvious)
        text_format(notice.risk, NOTICE_SIZE, "(risk: %s)", fix.risk);
    return notice;
}

static struct notice open_error_notice(const struct pmu_support *support, const char *program)
{
    if (support->open_errno == EBUSY)
        return busy_pmu;
    if (support->seccomp_blocks)
        return notice_with_fix("A seccomp profile forbids counters", support,
                               fix_for_seccomp(support));
    if (hint_is_lower_paranoid(support))
        return notice_with_fix("Counters are not allowed", support, fix_for_paranoid(2));
    if (support->open_errno == ENOSYS)
        return (struct notice){.text = "This kernel has no counters: it lacks CONFIG_PERF_EVENTS."};
    struct notice notice = {0};
    const char *needed = pmu_support_is_locked_down(support) ? "SYS_ADMIN" : "PERFMON";
    text_format(notice.text, NOTICE_SIZE, "Counters are refused (%s)",
                strerror(support->open_errno));
    if (!capability_is_effective(CAP_SYS_ADMIN))
        return notice_with_fix(notice.text, support, fix_for_privilege(support, program, needed));
    text_append(notice.text, NOTICE_SIZE, ". SELinux or AppArmor may be the cause.");
    return notice;
}

void hint_on_open_error(const struct pmu_support *support, const char *program,
                        char text[NOTICE_SIZE])
{
    struct notice notice = open_error_notice(support, program);
    notice_format(text, &notice);
}

static struct notice descriptors_notice(const char *problem)
{
    struct notice notice = {0};
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    text_format(notice.text, NOTICE_SIZE, "The limit of %llu open files %s.",
                (unsigned long long)limit.rlim_max, problem);
    text_format(notice.fix, NOTICE_SIZE, "Fix: %s", fix_for_descriptors().command);
    return notice;
}

void hint_on_descriptors(const char *problem, char text[NOTICE_SIZE])
{
    struct notice notice = descriptors_notice(problem);
    notice_format(text, &notice);
}

void hint_on_warnings(size_t capacity, bool short_of_descriptors, struct run *run)
{
    struct notice engine_limit = {.fix = "Fix: --engine bpf, or count fewer processes"};
    text_format(engine_limit.text, NOTICE_SIZE, "The %s engine has counters for only %zu threads.",
                run->engine, capacity);
    run->warnings[WARNING_OUT_OF_COUNTERS] =
        short_of_descriptors ? descriptors_notice("leaves threads without counters") : engine_limit;
    run->warnings[WARNING_IMPLAUSIBLE] = (struct notice){
        .text =
            "Cycles or instructions are implausible (!) for the CPU time. The PMU may be broken."};
    run->warnings[WARNING_SHORT_INTERVAL] =
        (struct notice){.text = "The interval is too short for PAPI to estimate so many events.",
                        .fix = "Fix: a longer -d, or --engine perf"};
}

void hint_on_open_failure(const struct pmu_support *support, int open_errno,
                          struct run_event *event)
{
    const char *reason = "this CPU does not have it";
    event->quality = QUALITY_UNSUPPORTED;
    if (!support->has_pmu) {
        reason = "this machine has no PMU";
    } else if (open_errno != EBUSY &&
               (support->open_errno || open_errno == EACCES || open_errno == EPERM)) {
        event->quality = QUALITY_DENIED;
        reason = "no permission to open counters";
    } else if (open_errno == EBUSY) {
        event->quality = QUALITY_NOT_SCHEDULED;
        reason = "another tool holds the PMU (EBUSY)";
    } else if (error_is_shortage(open_errno)) {
        event->quality = QUALITY_NOT_ATTACHED;
        reason = strerror(open_errno);
    }
    text_copy(event->reason, sizeof event->reason, reason);
}

/* Adds one notice that names the first missing event, and all others with the same reason. */
static void explain_missing_events(struct run *run)
{
    const char *reason = NULL;
    struct notice notice = {NOTICE_MISSING_EVENTS, .text = "Cannot count "};
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        /* An event whose reason has a fix has a notice already. */
        if (!event->quality || run_event_is_time_part(event) || strstr(event->reason, REASON_FIX) ||
            (reason && strcmp(reason, event->reason) != 0))
            continue;
        char name[NAME_SIZE];
        name_with_dashes(name, event->name);
        text_append(notice.text, NOTICE_SIZE, "%s%s", reason ? ", " : "", name);
        reason = event->reason;
    }
    if (!reason)
        return;
    text_append(notice.text, NOTICE_SIZE, ": %s.", reason);
    add_notice(run, notice);
}

static void explain_missing_pmu(const struct pmu_support *support, struct run *run)
{
    static const struct notice in_vm = {NOTICE_MISSING_EVENTS,
                                        "No hardware counters: this VM has no PMU.",
                                        .fix = "Fix: enable its virtual PMU."};
    static const struct notice elsewhere = {
        NOTICE_MISSING_EVENTS,
        .text = "No hardware counters: the kernel found no PMU. In a VM, enable the virtual PMU."};
    bool missed = false;
    for (size_t i = 0; i < run->event_count; i++)
        missed |= run->events[i].quality != 0 && !run_event_is_time_part(&run->events[i]);
    if (missed)
        add_notice(run, support->virtual ? in_vm : elsewhere);
}

/* Privilege gives no counters where there is no PMU, so no notice may suggest sudo there. */
static struct notice hidepid_notice(const struct pmu_support *support, const char *program)
{
    struct notice notice = {.text = "/proc hides other users' processes (hidepid).",
                            .fix = "Fix, as root: mount -o remount,hidepid=0 /proc"};
    if (support->has_pmu)
        text_format(notice.fix, NOTICE_SIZE, "Fix: sudo %s", program);
    else
        text_format(notice.risk, NOTICE_SIZE, "(risk: %s)", risk_of_showing_processes);
    return notice;
}

void hint_on_read_cost(int64_t cost, struct run *run)
{
    if (cost < READ_COST_HIGH)
        return;
    struct notice notice = {.fix = "Fix: count few processes, with -p"};
    text_format(notice.text, NOTICE_SIZE,
                "In this VM, each hardware counter adds at least %.1f us to a context switch.",
                (double)cost / 1000);
    add_notice(run, notice);
}

void hint_on_run(const struct pmu_support *support, const struct run_limits *limits,
                 struct run *run)
{
    const char *only_own = support->kernel_level
                               ? "Only your own processes have counters"
                               : "Only your own processes have counters, at user level";
    if (!support->has_pmu)
        explain_missing_pmu(support, run);
    else if (support->busy)
        add_notice(run, busy_pmu);
    else if (support->starves_threads && limits->counters && !support->only_pinned_compete)
        add_notice(run, (struct notice){.text = "Another tool has every counter of the CPUs.",
                                        .fix = "Fix, as root: --engine bpf takes turns with it"});
    else if (support->open_errno)
        add_notice(run, open_error_notice(support, limits->program));
    else if (!limits->counters && *limits->engine_refusal)
        add_notice(run, notice_parse(NOTICE_OTHER, limits->engine_refusal));
    else if (!limits->counters)
        add_notice(run, (struct notice){.text = "The proc engine has no counters.",
                                        .fix = "Fix: leave out --engine proc"});
    else if (limits->other_users)
        add_notice(run, notice_with_fix(only_own, support,
                                        fix_for_privilege(support, limits->program, "PERFMON")));
    else if (!support->kernel_level)
        add_notice(run,
                   notice_with_fix("Kernel time is not counted", support, fix_for_paranoid(1)));
    if (limits->hidepid)
        add_notice(run, hidepid_notice(support, limits->program));
    if (support->has_pmu && limits->counters)
        explain_missing_events(run);
    if (support->has_pmu && limits->counters && support->host_only)
        add_notice(run,
                   (struct notice){.text = "This PMU does not count inside virtual machines."});
}
