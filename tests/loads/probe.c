/*
 * Tells the tests what this machine offers, by asking the kernel and PAPI and never pmctop. So a
 * fault of pmctop's cannot pass for a reason to skip a test.
 *
 *     probe bpf|papi|perf|proc|pmu|caches|netlink
 *
 * It exits with 0 if that works here. Otherwise it prints the reason, and exits with 77.
 */
#include <glob.h>
#include <linux/bpf.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LACKING = 77 };

static void require(bool condition, const char *reason)
{
    if (condition)
        return;
    puts(reason);
    exit(LACKING);
}

static bool opens(uint32_t type, uint64_t config, bool on_cpu)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = type, .config = config, .exclude_kernel = !on_cpu};
    return syscall(SYS_perf_event_open, &attr, on_cpu ? -1 : 0, on_cpu ? 0 : -1, -1, 0) >= 0;
}

static size_t count_paths(const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static bool is_first_namespace(const char *path, ino_t first)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_ino == first;
}

static void probe_proc(void)
{
    require(access("/proc/self/stat", R_OK) == 0, "/proc is not mounted");
}

static void probe_perf(void)
{
    require(opens(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false),
            "perf_event_open is refused");
}

static void probe_pmu(void)
{
    require(opens(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false) ||
                count_paths("/sys/bus/event_source/devices/cpu*") > 0 ||
                count_paths("/sys/bus/event_source/devices/*/cpus") > 0,
            "this machine has no PMU");
}

static void probe_caches(void)
{
    probe_pmu();
    require(opens(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false) &&
                opens(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, false),
            "the PMU does not count cache misses");
}

static void probe_papi(void)
{
    probe_pmu();
    probe_perf();
    require(count_paths("/sys/bus/event_source/devices/*/cpus") < 2, "the CPU is hybrid");
    const PAPI_component_info_t *component =
        PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? PAPI_get_component_info(0) : NULL;
    require(component && !component->disabled, "PAPI is disabled on this CPU");
}

static void probe_bpf(void)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    union bpf_attr attr;
    struct utsname system;
    memset(&attr, 0, sizeof attr);
    attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
    attr.insn_cnt = 2;
    attr.insns = (uintptr_t)return_zero;
    attr.license = (uintptr_t) "GPL";
    require(uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0,
            "the kernel is older than 5.14");
    require(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr) >= 0 &&
                opens(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true),
            "BPF or counters on CPUs are refused");
    require(access("/sys/kernel/btf/vmlinux", R_OK) == 0, "the kernel has no BTF");
    require(is_first_namespace("/proc/self/ns/pid", 0xeffffffc) &&
                is_first_namespace("/proc/self/ns/time", 0xeffffffa),
            "this is a PID or time namespace");
}

static void probe_netlink(void)
{
    enum { ANSWER_MS = 1000 };
    const enum proc_cn_mcast_op listen = PROC_CN_MCAST_LISTEN;
    const struct cn_msg head = {.id = {CN_IDX_PROC, CN_VAL_PROC}, .len = sizeof listen};
    char request[NLMSG_LENGTH(sizeof head + sizeof listen)];
    memcpy(request, &(struct nlmsghdr){sizeof request, .nlmsg_type = NLMSG_DONE}, NLMSG_HDRLEN);
    memcpy(request + NLMSG_HDRLEN, &head, sizeof head);
    memcpy(request + NLMSG_HDRLEN + sizeof head, &listen, sizeof listen);
    struct sockaddr_nl address = {AF_NETLINK, .nl_groups = CN_IDX_PROC};
    int fd = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_CONNECTOR);
    require(fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                send(fd, request, sizeof request, 0) > 0 &&
                poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, ANSWER_MS) > 0 &&
                is_first_namespace("/proc/self/ns/pid", 0xeffffffc),
            "netlink is refused or silent here");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } probes[] = {{"bpf", probe_bpf},   {"papi", probe_papi},     {"perf", probe_perf},
                  {"proc", probe_proc}, {"caches", probe_caches}, {"netlink", probe_netlink},
                  {"pmu", probe_pmu}};
    for (size_t i = 0; argc == 2 && i < sizeof probes / sizeof probes[0]; i++) {
        if (strcmp(argv[1], probes[i].name) == 0) {
            probes[i].run();
            return 0;
        }
    }
    fputs("usage: probe bpf|papi|perf|proc|pmu|caches|netlink\n", stderr);
    return 2;
}
