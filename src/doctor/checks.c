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

struct patient {
    const struct pmu_support *machine;
    struct procfs *proc;
    struct working_engines working;
    char program[NOTICE_SIZE]; /* its path, quoted for a shell if need be */
};

#define SAY(finding, ...) text_format((finding)->text, sizeof(finding)->text, __VA_ARGS__)
#define FIX(finding, its_risk, ...)    \
    ((finding)->fix.risk = (its_risk), \
     text_format((finding)->fix.command, sizeof(finding)->fix.command, __VA_ARGS__))

static void check_pmu(const struct patient *patient, struct finding *finding)
{
    static const char *const fixes[][3] = {
        {"KVM", "on the host, and takes a restart of the VM",
         "virt-xml VM --edit --cpu host-passthrough && virt-xml VM --edit --features pmu.state=on"},
        {"QEMU", "in QEMU's options", "-enable-kvm -cpu host,pmu=on"},
        {"VMware", "on the host, with the VM off", "echo 'vpmc.enable = \"TRUE\"' >> VM.vmx"},
        {"Hyper-V", "on the host, with the VM off", "Set-VMProcessor VM -Perfmon @(\"pmu\")"},
        {"Xen", "in the command line of the host's Xen", "vpmu=1"},
        {"Amazon EC2", "to the stopped instance, and gives it a type that has a PMU",
         "aws ec2 modify-instance-attribute --instance-id ID --instance-type m6i.large"},
        {"Google Compute Engine", "to a new instance, of a type that has a PMU",
         "gcloud compute instances create NAME --machine-type c4-standard-4 "
         "--performance-monitoring-unit standard"},
    };
    const struct cores *cores = &patient->machine->cores;
    char hypervisor[FACT_SIZE];
    machine_info_hypervisor(hypervisor);
    finding->ok = patient->machine->has_pmu;
    if (finding->ok) {
        SAY(finding, "The CPU has performance counters%s.",
            cores_are_hybrid(cores) ? ", on several kinds of core" : "");
        return;
    }
    SAY(finding, "There is no PMU, so no privilege brings cycles, instructions or cache misses.");
    if (hypervisor[0])
        text_append(finding->text, sizeof finding->text, " This is a virtual machine under %s.",
                    hypervisor);
    for (size_t i = 0; i < COUNT_OF(fixes); i++) {
        if (strcmp(hypervisor, fixes[i][0]) != 0)
            continue;
        text_append(finding->text, sizeof finding->text, " The fix goes %s.", fixes[i][1]);
        FIX(finding,
            "the guest can time the host's shared caches precisely, and may no longer migrate live",
            "%s", fixes[i][2]);
    }
}

static void check_seccomp(const struct patient *patient, struct finding *finding)
{
    const struct pmu_support *machine = patient->machine;
    finding->ok = !machine->filtered;
    SAY(finding, finding->ok
                     ? "No seccomp profile keeps perf_event_open from the kernel."
                     : "A seccomp profile refuses perf_event_open, whatever else would allow it.");
    if (!finding->ok)
        finding->fix = fix_for_seccomp(machine);
}

static void check_paranoid(const struct patient *patient, struct finding *finding)
{
    const struct pmu_support *machine = patient->machine;
    finding->ok = machine->kernel_level || machine->filtered || machine->refusal == EBUSY;
    if (finding->ok) {
        SAY(finding, "kernel.perf_event_paranoid is %ld, and %s.", machine->paranoid,
            machine->kernel_level ? "you may count at user and kernel level" : "was not reached");
    } else if (machine->refusal == ENOSYS) {
        SAY(finding, "This kernel has no counters: it was built without CONFIG_PERF_EVENTS.");
    } else if (machine->refusal && pmu_support_is_locked_down(machine)) {
        SAY(finding, "kernel.perf_event_paranoid is %ld, which forbids you every counter.",
            machine->paranoid);
        finding->fix = fix_for_paranoid(2);
    } else if (machine->refusal) {
        SAY(finding,
            "kernel.perf_event_paranoid allows counters, but the kernel says: %s. "
            "SELinux or AppArmor may be the cause.",
            strerror(machine->refusal));
    } else {
        SAY(finding, "kernel.perf_event_paranoid is %ld, so time in the kernel is not counted.",
            machine->paranoid);
        finding->fix = fix_for_paranoid(1);
    }
}

static void check_capabilities(const struct patient *patient, struct finding *finding)
{
    bool locked = pmu_support_is_locked_down(patient->machine);
    finding->ok =
        capability_is_effective(CAP_SYS_ADMIN) ||
        (capability_is_effective(CAP_PERFMON) && capability_is_effective(CAP_BPF) && !locked);
    if (finding->ok) {
        SAY(finding, "You have the capabilities to count every process.");
        return;
    }
    SAY(finding, "Without %s, the bpf engine cannot run%s.",
        locked ? "CAP_SYS_ADMIN" : "CAP_PERFMON and CAP_BPF",
        pmu_support_denies(patient->machine, 1) ? ", and other users' processes get no counters"
                                                : "");
    /* A file system that ignores setuid ignores a file's capabilities too. */
    struct statvfs mount;
    if (locked || geteuid() == 0 || patient->machine->container ||
        statvfs("/proc/self/exe", &mount) != 0 || mount.f_flag & ST_NOSUID)
        finding->fix = fix_for_privilege(patient->machine, patient->program,
                                         locked ? "SYS_ADMIN" : "PERFMON BPF");
    else
        finding->fix = fix_by_setcap(patient->program);
}

static void check_papi(const struct patient *patient, struct finding *finding)
{
    const struct pmu_support *machine = patient->machine;
    struct error error;
    if (!machine->has_pmu || machine->refusal)
        return;
    bool starts = preset_start_papi(&error);
    preset_stop_papi();
    finding->ok = starts && patient->working.papi;
    finding->harmless = patient->working.bpf || patient->working.perf;
    if (finding->ok) {
        SAY(finding, "PAPI knows this CPU.");
    } else if (starts) {
        SAY(finding, "PAPI starts, but its engine cannot count here, for the reason given below.");
    } else if (pmu_support_is_locked_down(machine)) {
        SAY(finding, "PAPI turns itself off at this paranoid level, even for root, so its presets "
                     "are missing.");
        finding->fix = fix_for_paranoid(2);
    } else {
        SAY(finding,
            "PAPI does not know this CPU (%s). The other engines count without it, and "
            "--events-db gives them the names of a new Intel CPU.",
            error.message);
        FIX(finding, "nothing", "%s --engine perf", patient->program);
    }
}

static void check_watchdog(const struct patient *patient, struct finding *finding)
{
    if (!patient->machine->has_pmu)
        return;
    finding->ok = !patient->machine->watchdog;
    SAY(finding,
        finding->ok ? "The NMI watchdog holds no counter."
                    : "The NMI watchdog holds a counter on each CPU, so events take turns sooner.");
    if (finding->ok)
        return;
    FIX(finding, "a CPU that locks up with interrupts off goes unreported",
        "sudo sysctl kernel.nmi_watchdog=0");
    finding->fix.on_host = true;
}

struct search {
    struct procfs *proc;
    pid_t pid;
    int counters; /* of that process */
    pid_t holder;
    int most;
};

static void on_descriptor(int fd, void *context)
{
    struct search *search = context;
    char path[64];
    char target[64] = "";
    text_format(path, sizeof path, "%d/fd/%d", search->pid, fd);
    search->counters += readlinkat(search->proc->fd, path, target, sizeof target - 1) > 0 &&
                        strcmp(target, "anon_inode:[perf_event]") == 0;
}

static void on_process(int pid, void *context)
{
    struct search *search = context;
    char path[64];
    text_format(path, sizeof path, "%d/fd", pid);
    search->pid = pid;
    search->counters = 0;
    procfs_list_folder(search->proc, path, on_descriptor, search);
    /* Another pmctop has many counters, and leaves room for others. */
    struct procfs_stat stat;
    if (search->counters == 0 ||
        (procfs_read_stat(search->proc, pid, 0, &stat) && strcmp(stat.name, "pmctop") == 0))
        return;
    search->holder = search->counters > search->most ? pid : search->holder;
    search->most = MAX(search->most, search->counters);
}

static size_t free_counters(const struct pmu_support *machine)
{
    enum { MOST = 32 };
    static const struct encoding instructions = {
        PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS, .hardware = true};
    const struct encoding *encodings[MOST];
    size_t length = 0;
    do
        encodings[length++] = &instructions;
    while (length < MOST && pmu_support_fits(machine, encodings, length));
    return length - 1;
}

static void check_busy(const struct patient *patient, struct finding *finding)
{
    const struct pmu_support *machine = patient->machine;
    if (!machine->has_pmu || (machine->refusal && !machine->busy))
        return;
    finding->ok = !machine->busy;
    if (finding->ok) {
        SAY(finding, "%zu counters that can count instructions are free.", free_counters(machine));
        return;
    }
    struct search search = {.proc = patient->proc};
    struct procfs_stat stat;
    procfs_list(patient->proc, 0, on_process, &search);
    if (search.holder && procfs_read_stat(patient->proc, search.holder, 0, &stat)) {
        SAY(finding,
            "Another tool holds the PMU. The kernel does not say which, but %s, PID %d, has the "
            "most counters open.",
            stat.name, search.holder);
        FIX(finding, "that process ends, so look at what it is first", "sudo kill %d",
            search.holder);
    } else {
        SAY(finding, "Another tool holds the PMU, and is none of those that you can see.");
        FIX(finding, "nothing", "sudo %s doctor", patient->program);
    }
}

static void check_descriptors(const struct patient *patient, struct finding *finding)
{
    enum { FOR_A_THREAD = 8 };
    struct rlimit limit = {0};
    char text[128];
    getrlimit(RLIMIT_NOFILE, &limit);
    procfs_read_file(patient->proc, "loadavg", text, sizeof text);
    const char *slash = strchr(text, '/');
    rlim_t threads = slash ? strtoul(slash + 1, NULL, 10) : 0;
    finding->ok = limit.rlim_max >= MIN(threads * FOR_A_THREAD, (rlim_t)DESCRIPTORS_MAX);
    SAY(finding,
        "The limit of %llu descriptors gives papi and perf counters on %s of the %llu threads.",
        (unsigned long long)limit.rlim_max, finding->ok ? "enough" : "only a few",
        (unsigned long long)threads);
    finding->harmless = patient->working.bpf || patient->machine->refusal;
    if (!finding->ok)
        finding->fix = fix_for_descriptors();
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

static void check_netlink(const struct patient *patient, struct finding *finding)
{
    struct error error;
    struct connector *connector = connector_open(ignore_change, NULL, &error);
    connector_close(connector);
    finding->ok = connector != NULL;
    if (finding->ok) {
        SAY(finding, "Netlink tells of new processes at once.");
        return;
    }
    SAY(finding, "Since %s, papi, perf and proc miss short processes.", error.message);
    finding->harmless = patient->working.bpf;
    enum container container = patient->machine->container;
    const char *risk = "the container sees the host's processes, and controls its network";
    if (container == CONTAINER_KUBERNETES)
        FIX(finding, risk, "give the pod hostPID, hostNetwork and the capability NET_ADMIN");
    else if (container)
        FIX(finding, risk, "%s run --pid host --network host --cap-add NET_ADMIN ...",
            container == CONTAINER_PODMAN ? "podman" : "docker");
    else if (!shares_network_with_init(patient->proc))
        FIX(finding, "pmctop runs as root", "sudo nsenter -t 1 -n %s", patient->program);
    else
        finding->fix = fix_for_privilege(patient->machine, patient->program, "NET_ADMIN");
}

static void check_btf(const struct patient *patient, struct finding *finding)
{
    finding->ok = access("/sys/kernel/btf/vmlinux", R_OK) == 0;
    SAY(finding, finding->ok
                     ? "The kernel describes its types, as the bpf engine needs."
                     : "There is no /sys/kernel/btf/vmlinux, so the bpf engine cannot run. That "
                       "takes a kernel with CONFIG_DEBUG_INFO_BTF, and in a container the host's "
                       "/sys/kernel/btf.");
    if (!finding->ok)
        FIX(finding, "nothing", "%s --engine perf", patient->program);
}

static void check_hidepid(const struct patient *patient, struct finding *finding)
{
    finding->ok = !procfs_hides_processes(patient->proc);
    SAY(finding,
        finding->ok ? "/proc shows all users' processes." : "/proc hides other users' processes.");
    if (!finding->ok)
        FIX(finding, risk_of_showing_processes, "sudo mount -o remount,hidepid=0 /proc");
}

/* The path itself, since setcap takes no link and sudo has a PATH of its own. */
static void find_program(struct patient *patient)
{
    char path[PATH_MAX] = "";
    if (readlinkat(patient->proc->fd, "self/exe", path, sizeof path - 1) <= 0 ||
        strchr(path, '\'') || strlen(path) + 3 > sizeof patient->program)
        text_copy(path, sizeof path, "pmctop");
    bool plain = !path[strcspn(path, " \t\n\"$&()*;<>?[\\]`{|}~#!")];
    text_format(patient->program, sizeof patient->program, plain ? "%s" : "'%s'", path);
}

void diagnosis_run(struct diagnosis *diagnosis, const struct pmu_support *machine,
                   struct procfs *proc, struct working_engines working)
{
    static const struct {
        const char *topic;
        void (*check)(const struct patient *patient, struct finding *finding);
    } checks[] = {
        {"pmu", check_pmu},           {"seccomp", check_seccomp},
        {"paranoid", check_paranoid}, {"capabilities", check_capabilities},
        {"papi", check_papi},         {"watchdog", check_watchdog},
        {"busy", check_busy},         {"descriptors", check_descriptors},
        {"netlink", check_netlink},   {"btf", check_btf},
        {"hidepid", check_hidepid},
    };
    struct patient patient = {machine, proc, working, ""};
    find_program(&patient);
    diagnosis->length = 0;
    /* A check that does not apply says nothing. */
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct finding *finding = &diagnosis->findings[diagnosis->length];
        *finding = (struct finding){.topic = checks[i].topic};
        checks[i].check(&patient, finding);
        finding->harmless &= !finding->ok;
        if (finding->fix.on_host && machine->container)
            text_append(finding->text, sizeof finding->text, " The fix goes on the host.");
        diagnosis->length += finding->text[0] != '\0';
    }
}
