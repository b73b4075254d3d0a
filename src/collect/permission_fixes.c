#include "collect/permission_fixes.h"

#include <string.h>
#include <unistd.h>

#include "collect/perf_event.h"
#include "util/capabilities.h"
#include "util/text.h"

#define COMMAND(fix, ...) text_append((fix).command, sizeof(fix).command, __VA_ARGS__)

const char risk_of_showing_processes[] = "every user sees every command line";

struct fix fix_for_paranoid(int level)
{
    struct fix fix = {.on_host = true};
    COMMAND(fix, "sudo sysctl kernel.perf_event_paranoid=%d", level);
    fix.risk = level == 2 ? "every user can reach the kernel's perf_event code"
                          : "every user can profile the kernel, which leaks its addresses";
    return fix;
}

static const char *runtime_of(const struct pmu_support *support)
{
    return support->container == CONTAINER_PODMAN ? "podman" : "docker";
}

static struct fix add_to_container(const struct pmu_support *support, const char *capabilities)
{
    struct fix fix = {.risk = "the container can profile the host's kernel and every CPU"};
    char name[16];
    bool pod = support->container == CONTAINER_KUBERNETES;
    if (strstr(capabilities, "SYS_ADMIN"))
        fix.risk = "nearly all that root on the host can do";
    else if (strstr(capabilities, "BPF"))
        fix.risk = "the container can read any memory of the host's kernel and processes";
    if (pod)
        COMMAND(fix, "in the container's securityContext, add the capabilities");
    else
        COMMAND(fix, "%s run", runtime_of(support));
    while (text_next_item(&capabilities, " ", name, sizeof name))
        COMMAND(fix, pod ? " %s" : " --cap-add %s", name);
    COMMAND(fix, "%s", pod ? "" : " ...");
    return fix;
}

struct fix fix_for_privilege(const struct pmu_support *support, const char *program,
                             const char *capabilities)
{
    struct fix fix = {.risk = "pmctop runs as root", .risk_is_obvious = true};
    if (support->container)
        return add_to_container(support, capabilities);
    if (geteuid() != 0)
        COMMAND(fix, "sudo %s", program);
    else
        COMMAND(fix, "run it outside of the sandbox or user namespace that limits root");
    return fix;
}

/* The default seccomp profiles of Docker and Podman allow the call, given the capability. */
struct fix fix_for_seccomp(const struct pmu_support *support)
{
    bool capable = capability_is_effective(CAP_SYS_ADMIN) || capability_is_effective(CAP_PERFMON);
    struct fix fix = {.risk =
                          "what runs under that profile can reach the kernel's perf_event code"};
    if (support->container && !capable)
        return add_to_container(support,
                                pmu_support_is_locked_down(support) ? "SYS_ADMIN" : "PERFMON");
    COMMAND(fix, "allow perf_event_open in ");
    if (support->container == CONTAINER_KUBERNETES)
        COMMAND(fix, "the pod's seccompProfile");
    else if (support->container)
        COMMAND(fix, "the profile of %s run --security-opt seccomp=FILE", runtime_of(support));
    else
        COMMAND(fix, "the profile; in a systemd unit, SystemCallFilter=");
    return fix;
}

struct fix fix_for_descriptors(void)
{
    enum { SPARE = 256 };
    struct fix fix = {.risk = "this shell and its children can open more files"};
    COMMAND(fix, "%sprlimit --pid $$ --nofile=%d", geteuid() == 0 ? "" : "sudo ",
            DESCRIPTORS_MAX + SPARE);
    return fix;
}

/* chown clears a file's capabilities, so setcap must come last. */
struct fix fix_by_setcap(const char *program)
{
    struct fix fix = {.risk = "whoever controls pmctop can read any memory of the kernel and of "
                              "processes. These commands leave that to the group pmctop, which "
                              "you are in from your next login"};
    COMMAND(fix, "sudo groupadd -f pmctop && sudo usermod -aG pmctop \"$USER\" && ");
    COMMAND(fix, "sudo chown root:pmctop %s && sudo chmod 750 %s && ", program, program);
    COMMAND(fix, "sudo setcap cap_perfmon,cap_bpf=ep %s", program);
    return fix;
}
