#include "app/setup.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "collect/collector.h"
#include "collect/event_probe.h"
#include "collect/virtual_pmu.h"
#include "config/cpu_table.h"
#include "config/program_config.h"
#include "event/papi_presets.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/file.h"

bool setup_finds_filter(const struct setup *setup)
{
    static const char *const witnesses[] = {"dtlb_load_misses", "l2_misses", "llc_misses"};
    for (size_t i = 0; setup->machine.virtual && i < COUNT_OF(witnesses); i++) {
        struct event event = {0};
        if (cpu_model_resolve(&setup->resolver.cpu, witnesses[i], &event, &(struct error){0}) ==
                LOOKUP_FOUND &&
            virtual_pmu_filters(&setup->machine, &event.terms[0].encoding))
            return true;
    }
    return false;
}

static bool is_rare(const struct event *event)
{
    bool rare = event->term_count > 0;
    for (size_t i = 0; i < event->term_count; i++)
        rare &= event->terms[i].encoding.rare;
    return rare;
}

static bool can_open(const void *context, struct event *event)
{
    const struct setup *setup = context;
    struct run_event described = {0};
    /* No short load can test a rare event, so its 0 cannot be believed where others are filtered.
     */
    if (!setup->resolver.cpu.assumed && setup->has_counters && is_rare(event) &&
        setup_finds_filter(setup)) {
        event_mark_unsupported(event, "the hypervisor filters other events, and perhaps this one");
        return false;
    }
    if (setup->resolver.cpu.assumed || setup->usage_fields & 1U << event->usage ||
        (setup->has_counters && event_probe_try(&setup->machine, event, &described)))
        return true;
    bool only_usage = event->usage != USAGE_NONE && event->term_count == 0;
    text_copy(event->why_refused, sizeof event->why_refused,
              only_usage ? event_probe_why_no_usage(&setup->machine, event->usage)
                         : described.reason);
    return false;
}

struct event_file_load {
    struct setup *setup;
    const char *path;
    struct error *error;
    bool loaded;
};

static void read_event_file(void *context)
{
    struct event_file_load *load = context;
    struct setup *setup = load->setup;
    long smt = 1;

    file_read_number(AT_FDCWD, "/sys/devices/system/cpu/smt/active", &smt);
    /* An event file for another machine is planned for the worse case, which is with SMT. */
    bool for_this_machine = setup->resolver.vendor == VENDOR_INTEL && setup->machine.has_pmu;
    load->loaded =
        perfmon_load(&setup->resolver.file, load->path, smt || !for_this_machine, load->error);
}

static bool load_event_file(struct setup *setup, const struct options *options, struct error *error)
{
    struct event_file_load load = {setup, options->events_db, error, false};
    /* The half-parsed JSON cannot be freed, so end here, as main does, but name the option. */
    if (!catch_out_of_memory(read_event_file, &load))
        _exit(exit_status_log(exit_status_report(
            &(struct error){ERROR_FAILED, .message = "--events-db: out of memory"},
            options->workload)));
    return load.loaded || error_context(error, "--events-db");
}

static bool add_user_events(struct setup *setup, struct options *options, struct error *error)
{
    for (size_t i = 0; i < options->event_lists.length; i++)
        if (!event_set_parse(&setup->events, options->event_lists.items[i], error))
            return error_context(error, "--events");
    options->view.user_events = setup->events.length - 1;
    return config_check(&setup->registry, error);
}

/* Without a PMU the table's codes are of no use, and events keep the kernel's generic encodings. */
static bool find_cpu(struct setup *setup, const struct options *options, struct error *error)
{
    struct resolver *resolver = &setup->resolver;
    struct cpu_model *cpu = &resolver->cpu;
    if (options->cpu_model &&
        !cpu_table_assume(&setup->config, options->cpu_model, cpu, &resolver->cores, error))
        return error_context(error, "--cpu-model");
    if (!options->cpu_model && !cpu_table_detect(&setup->config, &resolver->cores, cpu, error))
        return false;
    resolver->vendor = cpu_id_vendor(cpu->id);
    if (options_read_recording(options) || (!cpu->assumed && !setup->machine.has_pmu))
        for (size_t kind = 0; kind < cpu->length; kind++)
            cpu->cores[kind].length = 0;
    cpu_table_apply(&setup->config, cpu);
    return true;
}

/* A recording is shown with the thresholds and the help of the CPU that it was made on. */
static void use_recorded_cpu(struct setup *setup, const struct run_header *recorded)
{
    struct cpu_model *cpu = &setup->resolver.cpu;
    struct core_pmus unused = {0};
    if (cpu_table_assume(&setup->config, machine_info_fact(&recorded->machine, "cpu_id"), cpu,
                         &unused, &(struct error){0}))
        cpu_table_apply(&setup->config, cpu);
    cpu->assumed = false;
}

/* The engine is chosen only after the events, so this goes by the privilege that bpf needs. */
static unsigned best_usage_fields(const struct pmu_support *machine, const char *engine)
{
    bool may_choose = strcmp(engine, "auto") == 0 || strcmp(engine, "bpf") == 0;
    bool may_load = capability_is_effective(CAP_SYS_ADMIN) ||
                    (capability_is_effective(CAP_BPF) && capability_is_effective(CAP_PERFMON));
    bool has_bpf = may_choose && may_load && bpf_collector.open && !machine->open_errno;
    return machine->usage_fields | (has_bpf ? 1U << USAGE_IRQ_TIME | 1U << USAGE_IO_WAIT_TIME : 0);
}

static bool prepare(struct setup *setup, struct options *options, struct error *error)
{
    setup->proc = procfs_open("/proc", error);
    if (!setup->proc || !config_load(&setup->config, options->config, error) ||
        !(setup->program_rules = program_config_compile(&setup->config, error)) ||
        !pmu_support_probe(&setup->machine, setup->proc, error))
        return false;
    setup->has_counters = strcmp(options->engine, "proc") != 0;
    setup->usage_fields = best_usage_fields(&setup->machine, options->engine);
    setup->resolver =
        (struct resolver){setup->machine.cores, .can_count = can_open, .machine = setup};
    if (!find_cpu(setup, options, error))
        return false;
    registry_define_events(&setup->resolver, &setup->config);
    event_set_init(&setup->events, &setup->resolver);
    setup->registry = (struct column_registry){&setup->config, &setup->events};
    if (options->events_db && !load_event_file(setup, options, error))
        return false;
    return options_read_recording(options) || add_user_events(setup, options, error);
}

bool setup_use_recording(struct setup *setup, struct options *options,
                         const struct run_header *recorded, const struct run *all_events,
                         struct error *error)
{
    setup->recorded = *all_events;
    setup->resolver.recorded = &setup->recorded;
    setup->has_counters = false;
    use_recorded_cpu(setup, recorded);
    event_set_init(&setup->events, &setup->resolver);
    for (size_t i = 1, index; i <= recorded->user_events; i++)
        if (event_set_require(&setup->events, recorded->run.events[i].name, &index, error) !=
            LOOKUP_FOUND)
            return false;
    return add_user_events(setup, options, error);
}

struct setup *setup_open(struct options *options, struct error *error)
{
    struct setup *setup = xcalloc(1, sizeof *setup);
    if (prepare(setup, options, error))
        return setup;
    setup_close(setup);
    return NULL;
}

void setup_close(struct setup *setup)
{
    papi_library_stop();
    perfmon_free(&setup->resolver.file);
    program_rules_release(setup->program_rules);
    config_free(&setup->config);
    procfs_close(setup->proc);
    free(setup);
}
