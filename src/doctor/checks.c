#include "doctor/checks.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "collect/machine_info.h"
#include "collect/perf_event.h"
#include "event/papi_presets.h"
#include "system/proc_connector.h"
#include "system/procfs.h"
#include "util/capabilities.h"
#include "util/text.h"

struct check_context {
    const struct pmu_support *support;
    struct procfs *proc;
    struct working_engines working;
    char program[NOTICE_SIZE]; /* pmctop's path, quoted for a shell if need be */
};

/* PASS and FAIL set a finding's text, and evaluate to the result of the check. */
#define PASS(finding, ...) (text_format((finding)->text, sizeof(finding)->text, __VA_ARGS__), true)
#define FAIL(finding, ...) (text_format((finding)->text, sizeof(finding)->text, __VA_ARGS__), false)
#define SET_FIX(finding, its_risk, ...) \
    ((finding)->fix.risk = (its_risk),  \
     text_format((finding)->fix.command, sizeof(finding)->fix.command, __VA_ARGS__))

static bool check_pmu(const struct check_context *context, struct finding *finding)
{
    /* Each row has a hypervisor, where to apply the fix, and the fix. */
    static const char *const fixes[][3] = {
        {"KVM", "on the host, and then restart the VM",
         "virt-xml VM --edit --cpu host-passthrough && virt-xml VM --edit --features pmu.state=on"},
        {"QEMU", "in QEMU's options", "-enable-kvm -cpu host,pmu=on"},
        {"VMware", "on the host, with the VM off", "echo 'vpmc.enable = \"TRUE\"' >> VM.vmx"},
        {"Hyper-V", "on the host, with the VM off", "Set-VMProcessor VM -Perfmon @(\"pmu\")"},
        {"Xen", "in the command line of the host's Xen", "vpmu=1"},
        {"Amazon EC2", "to the stopped instance, to give it a type that has a PMU",
         "aws ec2 modify-instance-attribute --instance-id ID --instance-type m6i.large"},
        {"Google Compute Engine", "to a new instance, of a type that has a PMU",
         "gcloud compute instances create NAME --machine-type c4-standard-4 "
         "--performance-monitoring-unit standard"},
    };
    if (context->support->has_pmu)
        return PASS(finding, "The CPU has performance counters%s.",
                    core_pmus_are_hybrid(&context->support->cores) ? ", on several kinds of core"
                                                                   : "");
    char hypervisor[FACT_SIZE];
    char advice[2 * NOTICE_SIZE] = "";
    machine_info_hypervisor(hypervisor);
    if (hypervisor[0])
        text_format(advice, sizeof advice, " This is a virtual machine under %s.", hypervisor);
    for (size_t i = 0; i < COUNT_OF(fixes); i++) {
        if (strcmp(hypervisor, fixes[i][0]) != 0)
            continue;
        text_append(advice, sizeof advice, " Apply the fix %s.", fixes[i][1]);
        SET_FIX(
            finding,
            "the guest can time the host's shared caches precisely, and may no longer migrate live",
            "%s", fixes[i][2]);
    }
    return FAIL(
        finding,
        "There is no PMU, so not even root can count cycles, instructions or cache misses.%s",
        advice);
}

static bool check_seccomp(const struct check_context *context, struct finding *finding)
{
    if (!context->support->seccomp_blocks)
        return PASS(finding, "No seccomp profile blocks perf_event_open.");
    finding->fix = fix_for_seccomp(context->support);
    return FAIL(finding, "A seccomp profile blocks perf_event_open, whatever privileges you have.");
}

static bool check_paranoid(const struct check_context *context, struct finding *finding)
{
    const struct pmu_support *support = context->support;
    if (support->kernel_level || support->seccomp_blocks || support->open_errno == EBUSY)
        return PASS(finding, "kernel.perf_event_paranoid is %ld, and %s.", support->paranoid,
                    support->kernel_level ? "you may count at user and kernel level"
                                          : "is not what blocks the counters");
    if (support->open_errno == ENOSYS)
        return FAIL(finding,
                    "This kernel has no counters: it was built without CONFIG_PERF_EVENTS.");
    if (support->open_errno && !pmu_support_is_locked_down(support))
        return FAIL(finding,
                    "kernel.perf_event_paranoid allows counters, but the kernel says: %s. "
                    "SELinux or AppArmor may be the cause.",
                    strerror(support->open_errno));
    finding->fix = fix_for_paranoid(support->open_errno ? 2 : 1);
    return FAIL(finding, "kernel.perf_event_paranoid is %ld, %s.", support->paranoid,
                support->open_errno ? "which forbids you every counter"
                                    : "so time in the kernel is not counted");
}

static bool check_capabilities(const struct check_context *context, struct finding *finding)
{
    const struct pmu_support *support = context->support;
    bool locked = pmu_support_is_locked_down(support);
    if (capability_is_effective(CAP_SYS_ADMIN) ||
        (capability_is_effective(CAP_PERFMON) && capability_is_effective(CAP_BPF) && !locked))
        return PASS(finding, "You have the capabilities to count every process.");
    /* A file system that ignores setuid ignores a file's capabilities too. */
    struct statvfs mount;
    if (locked || geteuid() == 0 || support->container || statvfs("/proc/self/exe", &mount) != 0 ||
        mount.f_flag & ST_NOSUID)
        finding->fix =
            fix_for_privilege(support, context->program, locked ? "SYS_ADMIN" : "PERFMON BPF");
    else
        finding->fix = fix_by_setcap(context->program);
    return FAIL(finding, "Without %s, the bpf engine cannot run%s.",
                locked ? "CAP_SYS_ADMIN" : "CAP_PERFMON and CAP_BPF",
                pmu_support_denies(support, 1) ? ", and other users' processes get no counters"
                                               : "");
}

static bool check_papi(const struct check_context *context, struct finding *finding)
{
    struct error error;
    if (!context->support->has_pmu || context->support->open_errno)
        return true;
    bool starts = papi_library_start(&error);
    papi_library_stop();
    if (starts && context->working.papi)
        return PASS(finding, "PAPI knows this CPU.");
    finding->harmless = context->working.bpf || context->working.perf;
    if (starts)
        return FAIL(finding,
                    "PAPI starts, but its engine cannot count here, for the reason given below.");
    if (pmu_support_is_locked_down(context->support)) {
        finding->fix = fix_for_paranoid(2);
        return FAIL(finding, "PAPI turns itself off at this paranoid level, even for root, so its "
                             "presets are missing.");
    }
    SET_FIX(finding, "nothing", "%s --engine perf", context->program);
    return FAIL(finding,
                "PAPI does not know this CPU (%s). The other engines count without it, and "
                "--events-db gives them the event names of a new Intel CPU.",
                error.message);
}

static bool check_watchdog(const struct check_context *context, struct finding *finding)
{
    if (!context->support->has_pmu)
        return true;
    if (!context->support->watchdog)
        return PASS(finding, "The NMI watchdog holds no counter.");
    SET_FIX(finding, "a CPU that locks up with interrupts off goes unreported",
            "sudo sysctl kernel.nmi_watchdog=0");
    finding->fix.on_host = true;
    return FAIL(finding,
                "The NMI watchdog holds a counter on each CPU, so fewer events fit at once.");
}

/* Looks for the process that has the most perf_event descriptors. */
struct fd_scan {
    struct procfs *proc;
    pid_t pid;
    int counters; /* the number that `pid` has open */
    pid_t top_pid;
    int top_counters;
};

static void count_perf_fd(int fd, void *context)
{
    struct fd_scan *scan = context;
    char path[64];
    char target[64] = "";
    text_format(path, sizeof path, "%d/fd/%d", scan->pid, fd);
    scan->counters += readlinkat(scan->proc->fd, path, target, sizeof target - 1) > 0 &&
                      strcmp(target, "anon_inode:[perf_event]") == 0;
}

static void scan_process(int pid, void *context)
{
    struct fd_scan *scan = context;
    char path[64];
    text_format(path, sizeof path, "%d/fd", pid);
    scan->pid = pid;
    scan->counters = 0;
    procfs_list_folder(scan->proc, path, count_perf_fd, scan);
    /* Another pmctop has many counters open, but never takes the PMU for itself. */
    struct procfs_stat stat;
    if (scan->counters == 0 ||
        (procfs_read_stat(scan->proc, pid, 0, &stat) && strcmp(stat.name, "pmctop") == 0))
        return;
    scan->top_pid = scan->counters > scan->top_counters ? pid : scan->top_pid;
    scan->top_counters = MAX(scan->top_counters, scan->counters);
}

static size_t count_free_counters(const struct pmu_support *support)
{
    enum { COUNTERS_MAX = 32 };
    static const struct encoding instructions = {
        PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS, .hardware = true};
    const struct encoding *encodings[COUNTERS_MAX];
    size_t length = 0;
    do
        encodings[length++] = &instructions;
    while (length < COUNTERS_MAX && pmu_support_fits(support, encodings, length));
    return length - 1;
}

static bool check_busy(const struct check_context *context, struct finding *finding)
{
    const struct pmu_support *support = context->support;
    if (!support->has_pmu || (support->open_errno && !support->busy))
        return true;
    if (support->starves_threads) {
        finding->harmless = context->working.bpf;
        SET_FIX(finding, "pmctop runs as root", "sudo %s --engine bpf", context->program);
        return FAIL(finding, "Another tool has every counter of the CPUs, so the perf engine gets "
                             "none. The bpf engine takes turns with that tool.");
    }
    if (!support->busy) {
        size_t count = count_free_counters(support);
        return PASS(finding, "%zu counter%s that can count instructions %s free.", count,
                    count == 1 ? "" : "s", count == 1 ? "is" : "are");
    }
    struct fd_scan scan = {.proc = context->proc};
    struct procfs_stat stat;
    procfs_list(context->proc, 0, scan_process, &scan);
    if (!scan.top_pid || !procfs_read_stat(context->proc, scan.top_pid, 0, &stat)) {
        SET_FIX(finding, "nothing", "sudo %s doctor", context->program);
        return FAIL(finding, "Another tool holds the PMU, but you may not inspect its process.");
    }
    SET_FIX(finding, "the process is killed, so check first what it is", "sudo kill %d",
            scan.top_pid);
    return FAIL(
        finding,
        "Another tool holds the PMU. The kernel does not say which, but %s, PID %d, has the "
        "most counters open.",
        stat.name, scan.top_pid);
}

static bool check_descriptors(const struct check_context *context, struct finding *finding)
{
    enum { DESCRIPTORS_PER_THREAD = 8 };
    struct rlimit limit = {0};
    char text[128];
    getrlimit(RLIMIT_NOFILE, &limit);
    procfs_read_file(context->proc, "loadavg", text, sizeof text);
    const char *slash = strchr(text, '/');
    unsigned long threads = slash ? strtoul(slash + 1, NULL, 10) : 0;
    bool enough = limit.rlim_max >= MIN(threads * DESCRIPTORS_PER_THREAD, (rlim_t)DESCRIPTORS_MAX);
    text_format(
        finding->text, sizeof finding->text,
        "The limit of %llu descriptors lets the papi and perf engines count %s of the %lu threads.",
        (unsigned long long)limit.rlim_max, enough ? "enough" : "only a few", threads);
    if (!enough) {
        finding->harmless = context->working.bpf || context->support->open_errno;
        finding->fix = fix_for_descriptors();
    }
    return enough;
}

static bool shares_network_with_init(struct procfs *proc)
{
    struct stat own;
    struct stat init;
    return fstatat(proc->fd, "self/ns/net", &own, 0) != 0 ||
           fstatat(proc->fd, "1/ns/net", &init, 0) != 0 || own.st_ino == init.st_ino;
}

static void ignore_change(const struct change *change, void *context)
{
    (void)change;
    (void)context;
}

static bool check_netlink(const struct check_context *context, struct finding *finding)
{
    struct error error;
    struct proc_connector *connector = proc_connector_open(ignore_change, NULL, &error);
    proc_connector_close(connector);
    if (connector)
        return PASS(finding, "Netlink reports new processes at once.");
    finding->harmless = context->working.bpf;
    enum container container = context->support->container;
    const char *risk = "the container sees the host's processes, and controls its network";
    if (container == CONTAINER_KUBERNETES)
        SET_FIX(finding, risk, "give the pod hostPID, hostNetwork and the capability NET_ADMIN");
    else if (container)
        SET_FIX(finding, risk, "%s run --pid host --network host --cap-add NET_ADMIN ...",
                container == CONTAINER_PODMAN ? "podman" : "docker");
    else if (!shares_network_with_init(context->proc))
        SET_FIX(finding, "pmctop runs as root", "sudo nsenter -t 1 -n %s", context->program);
    else
        finding->fix = fix_for_privilege(context->support, context->program, "NET_ADMIN");
    return FAIL(finding, "Since %s, the papi, perf and proc engines miss short processes.",
                error.message);
}

static bool check_btf(const struct check_context *context, struct finding *finding)
{
    if (access("/sys/kernel/btf/vmlinux", R_OK) == 0)
        return PASS(finding,
                    "The kernel has the type information (BTF) that the bpf engine needs.");
    SET_FIX(finding, "nothing", "%s --engine perf", context->program);
    return FAIL(
        finding,
        "There is no /sys/kernel/btf/vmlinux, so the bpf engine cannot run. It needs a kernel with "
        "CONFIG_DEBUG_INFO_BTF, and in a container the host's /sys/kernel/btf.");
}

static bool check_hidepid(const struct check_context *context, struct finding *finding)
{
    if (!procfs_hides_processes(context->proc))
        return PASS(finding, "/proc shows all users' processes.");
    SET_FIX(finding, risk_of_showing_processes, "sudo mount -o remount,hidepid=0 /proc");
    return FAIL(finding, "/proc hides other users' processes.");
}

/* Fixes need the real path, since setcap refuses a symbolic link and sudo has its own PATH. */
static void find_program(struct check_context *context)
{
    char path[PATH_MAX] = "";
    if (readlinkat(context->proc->fd, "self/exe", path, sizeof path - 1) <= 0 ||
        strchr(path, '\'') || strlen(path) + 3 > sizeof context->program)
        text_copy(path, sizeof path, "pmctop");
    bool plain = !path[strcspn(path, " \t\n\"$&()*;<>?[\\]`{|}~#!")];
    text_format(context->program, sizeof context->program, plain ? "%s" : "'%s'", path);
}

void checks_run(struct check_results *results, const struct pmu_support *support,
                struct procfs *proc, struct working_engines working)
{
    static const struct {
        const char *topic;
        bool (*check)(const struct check_context *context, struct finding *finding);
    } checks[] = {
        {"pmu", check_pmu},           {"seccomp", check_seccomp},
        {"paranoid", check_paranoid}, {"capabilities", check_capabilities},
        {"papi", check_papi},         {"watchdog", check_watchdog},
        {"busy", check_busy},         {"descriptors", check_descriptors},
        {"netlink", check_netlink},   {"btf", check_btf},
        {"hidepid", check_hidepid},
    };
    struct check_context context = {support, proc, working, ""};
    find_program(&context);
    results->length = 0;
    /* A check that does not apply sets no text, and is left out. */
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct finding *finding = &results->findings[results->length];
        *finding = (struct finding){.topic = checks[i].topic};
        finding->ok = checks[i].check(&context, finding);
        if (finding->fix.on_host && support->container)
            text_append(finding->text, sizeof finding->text, " Apply the fix on the host.");
        results->length += finding->text[0] != '\0';
    }
}
