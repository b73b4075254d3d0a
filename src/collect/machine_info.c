#include "collect/machine_info.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <papi.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "event/cpu_id.h"
#include "event/libpfm.h"
#include "util/capabilities.h"
#include "util/file.h"
#include "util/text.h"

static void read_line(int folder, const char *path, char text[FACT_SIZE])
{
    file_read(folder, path, text, FACT_SIZE);
    text[strcspn(text, "\n")] = '\0';
}

static void read_hypervisor_signature(char text[FACT_SIZE])
{
    text[0] = '\0';
#if defined(__x86_64__) || defined(__i386__)
    unsigned words[5] = {0};
    __cpuid(1, words[0], words[1], words[2], words[3]);
    if (!(words[2] >> 31))
        return;
    __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
    text_copy(text, FACT_SIZE, (const char *)&words[1]);
#endif
}

void machine_info_hypervisor(char text[FACT_SIZE])
{
    /* The clouds come first, since their fixes differ from those of the hypervisors they run. */
    static const char *const names[][2] = {
        {"Amazon", "Amazon EC2"},
        {"Google", "Google Compute Engine"},
        {"innotek", "VirtualBox"},
        {"VBox", "VirtualBox"},
        {"VMware", "VMware"},
        {"Microsoft Hv", "Hyper-V"},
        {"Xen", "Xen"},
        {"KVM", "KVM"},
        {"TCG", "QEMU"},
        {"QEMU", "QEMU"},
    };
    char vendor[FACT_SIZE];
    read_line(AT_FDCWD, "/sys/class/dmi/id/sys_vendor", vendor);
    read_hypervisor_signature(text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strstr(vendor, names[i][0]) || strstr(text, names[i][0])) {
            text_copy(text, FACT_SIZE, names[i][1]);
            return;
        }
    }
}

char *machine_info_add(struct machine_info *info, const char *key)
{
    struct fact *fact = &info->facts[info->length++];
    *fact = (struct fact){0};
    text_copy(fact->key, sizeof fact->key, key);
    return fact->text;
}

static void describe_cpu(struct procfs *proc, char text[FACT_SIZE])
{
    static const char *const keys[] = {"model name", "cpu family", "model", "CPU implementer",
                                       "CPU part"};
    char cpuinfo[4096] = "\n";
    procfs_read_file(proc, "cpuinfo", cpuinfo + 1, sizeof cpuinfo - 1);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char start[32];
        text_format(start, sizeof start, "\n%s\t", keys[i]);
        const char *line = strstr(cpuinfo, start);
        const char *value = line ? strstr(line, ": ") : NULL;
        if (value)
            text_append(text, FACT_SIZE, "%s%s%s%.*s", text[0] ? ", " : "", i ? keys[i] : "",
                        i ? " " : "", (int)strcspn(value + 2, "\n"), value + 2);
    }
}

/* Whether a CPU is the first in one of its sibling lists, so that each list is counted once. */
static bool is_first_sibling(long cpu, const char *list)
{
    char path[96];
    long first;
    text_format(path, sizeof path, "/sys/devices/system/cpu/cpu%ld/topology/%s", cpu, list);
    return file_read_number(AT_FDCWD, path, &first) && first == cpu;
}

static void describe_topology(char text[FACT_SIZE])
{
    char nodes[FACT_SIZE];
    int packages = 0;
    int cores = 0;
    for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;) {
        packages += is_first_sibling(cpu, "core_siblings_list");
        cores += is_first_sibling(cpu, "thread_siblings_list");
    }
    if (cores > 0)
        text_format(text, FACT_SIZE, "%d package%s, %d core%s", packages, packages == 1 ? "" : "s",
                    cores, cores == 1 ? "" : "s");
    read_line(AT_FDCWD, "/sys/devices/system/node/online", nodes);
    if (cores > 0 && nodes[0])
        text_append(text, FACT_SIZE, ", NUMA nodes %s", nodes);
}

static void describe_caches(char text[FACT_SIZE])
{
    static const char *const files[] = {"level", "type", "size"};
    for (int index = 0;; index++) {
        char lines[COUNT_OF(files)][FACT_SIZE];
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            char path[96];
            text_format(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index,
                        files[i]);
            read_line(AT_FDCWD, path, lines[i]);
        }
        if (!lines[0][0] || !lines[2][0])
            return;
        const char *kind = lines[1][0] == 'D' ? "d" : "";
        text_append(text, FACT_SIZE, "%sL%s%s %s", index ? ", " : "", lines[0],
                    lines[1][0] == 'I' ? "i" : kind, lines[2]);
    }
}

static void describe_privilege(char text[FACT_SIZE])
{
    text_format(text, FACT_SIZE, "uid %u%s%s%s", geteuid(),
                capability_is_effective(CAP_SYS_ADMIN) ? ", CAP_SYS_ADMIN" : "",
                capability_is_effective(CAP_PERFMON) ? ", CAP_PERFMON" : "",
                capability_is_effective(CAP_BPF) ? ", CAP_BPF" : "");
}

void machine_info_read(struct machine_info *info, const struct pmu_support *support,
                       struct procfs *proc)
{
    struct utsname system = {0};
    struct rlimit limit = {0};
    uname(&system);
    getrlimit(RLIMIT_NOFILE, &limit);
    info->length = 0;
    text_copy(machine_info_add(info, "version"), FACT_SIZE, PACKAGE_VERSION);
    text_format(machine_info_add(info, "kernel"), FACT_SIZE, "%s %s", system.release,
                system.machine);
    describe_cpu(proc, machine_info_add(info, "cpu"));
    cpu_id_read(machine_info_add(info, "cpu_id"), 0, &(struct error){0});
    text_format(machine_info_add(info, "cpus"), FACT_SIZE, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    describe_topology(machine_info_add(info, "topology"));
    describe_caches(machine_info_add(info, "caches"));
    read_line(AT_FDCWD, "/sys/devices/system/cpu/smt/control", machine_info_add(info, "smt"));
    read_line(AT_FDCWD, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor",
              machine_info_add(info, "governor"));
    machine_info_hypervisor(machine_info_add(info, "hypervisor"));
    char *pmus = machine_info_add(info, "pmus");
    for (size_t i = 0; i < support->cores.length; i++)
        text_append(pmus, FACT_SIZE, "%s%s", i ? ", " : "", support->cores.kinds[i].name);
    read_line(proc->fd, "sys/kernel/perf_event_paranoid",
              machine_info_add(info, "perf_event_paranoid"));
    read_line(proc->fd, "sys/kernel/nmi_watchdog", machine_info_add(info, "nmi_watchdog"));
    describe_privilege(machine_info_add(info, "privilege"));
    text_format(machine_info_add(info, "descriptors"), FACT_SIZE, "%llu",
                (unsigned long long)limit.rlim_max);
    text_format(machine_info_add(info, "papi"), FACT_SIZE, "%d.%d.%d",
                PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION),
                PAPI_VERSION_REVISION(PAPI_VERSION));
}

const char *machine_info_fact(const struct machine_info *info, const char *key)
{
    for (size_t i = 0; i < info->length; i++)
        if (strcmp(info->facts[i].key, key) == 0)
            return info->facts[i].text;
    return "";
}

void machine_info_add_libraries(struct machine_info *info)
{
    const char *table = libpfm_core_name();
    text_copy(machine_info_add(info, "libpfm4_table"), FACT_SIZE, table ? table : "");
}
