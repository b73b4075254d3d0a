#include "config/cpu_table.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>

#include "util/file.h"

enum { PARENTS_MAX = 16 };

/* What cache_misses counts on the architectures whose CPUs have no id. */
#if defined(__arm__) || defined(__aarch64__) || defined(__powerpc64__)
static const char usual_cache[] = "L1D";
#else
static const char usual_cache[] = "";
#endif

/* Gives the [cpu] sections in the order in which they are tried: the user's own come first. */
static const struct section *next_section(const struct config *config, size_t *position)
{
    size_t length = config->sections.length;
    while (*position < 2 * length) {
        bool wants_builtin = *position >= length;
        const struct section *section =
            config->sections.items[(*position)++ - (wants_builtin ? length : 0)];
        if (section->kind == SECTION_CPU && section->builtin == wants_builtin)
            return section;
    }
    return NULL;
}

static bool matches(const struct section *section, const char *id, bool smt)
{
    const char *patterns = section_text(section, CONFIG_MATCH);
    const struct setting *needs_smt = &section->settings[CONFIG_SMT];
    return patterns && (!needs_smt->text || (needs_smt->number == CONFIG_YES) == smt) &&
           cpu_id_matches(id, patterns);
}

/* The bits of struct constraint, in the order of Intel's fixed counters. */
static bool parse_fixed(const struct setting *setting, uint32_t *fixed, struct error *error)
{
    static const char *const names[] = {"instructions", "cycles", "ref_cycles"};
    char name[NAME_SIZE];
    for (const char *list = setting->text; text_next_item(&list, ", ", name, sizeof name);) {
        size_t bit = 0;
        while (bit < COUNT_OF(names) && !name_equal(name, names[bit]))
            bit++;
        if (bit == COUNT_OF(names))
            return error_usage(error,
                               "%s: fixed lists instructions, cycles or ref_cycles, not '%s'",
                               setting->place, name);
        *fixed |= 1U << bit;
    }
    return true;
}

/* Adds a section's definitions after those of its children, and the settings that they left out. */
static bool add_section(struct core_model *core, const struct section *section,
                        struct setting inherited[CONFIG_KEYS], struct error *error)
{
    for (enum config_key key = 0; key < CONFIG_KEYS; key++)
        if (!inherited[key].text)
            inherited[key] = section->settings[key];
    for (size_t i = 0; i < section->definitions.length; i++) {
        const struct definition *own = section->definitions.items[i];
        if (core->length == CPU_DEFINITIONS_MAX)
            return error_usage(error, "too many keys: with those that it inherits, the limit is %d",
                               CPU_DEFINITIONS_MAX);
        core->definitions[core->length++] = (struct cpu_definition){
            own->kind, false, own->name, own->setting.text, own->setting.place};
    }
    return true;
}

static bool describe_core(const struct config *config, const struct section *section,
                          struct core_model *core, struct error *error)
{
    struct setting settings[CONFIG_KEYS] = {0};
    const char *title = section_text(section, CONFIG_TITLE);
    core->section = section ? section->name : NULL;
    core->title = title ? title : core->section;
    core->architectural = section_text(section, CONFIG_ARCHITECTURAL) &&
                          section->settings[CONFIG_ARCHITECTURAL].number == CONFIG_YES;
    core->length = 0;
    const struct section *parent = section;
    for (int depth = 0; parent; depth++) {
        const struct setting *like = &parent->settings[CONFIG_LIKE];
        if (!add_section(core, parent, settings, error))
            return error_context(error, "%s", section->place);
        parent = like->text ? config_find(config, SECTION_CPU, like->text) : NULL;
        if (like->text && !parent)
            return error_usage(error, "%s: there is no [cpu %.40s]", like->place, like->text);
        if (parent && depth == PARENTS_MAX)
            return error_usage(error,
                               "%s: `like` leads in a circle, or through more than %d sections",
                               like->place, PARENTS_MAX);
    }
    const struct setting *counters = &settings[CONFIG_COUNTERS];
    if (counters->text && (counters->number < 1 || counters->number > 31))
        return error_usage(error, "%s: counters is a number from 1 to 31", counters->place);
    core->counters =
        (struct constraint){.general = (1U << (counters->text ? (int)counters->number : 4)) - 1};
    core->generic = settings[CONFIG_GENERIC].text ? settings[CONFIG_GENERIC].text : "";
    core->replaces = settings[CONFIG_REPLACES].text;
    core->cache = settings[CONFIG_CACHE].text ? settings[CONFIG_CACHE].text : usual_cache;
    return !settings[CONFIG_FIXED].text ||
           parse_fixed(&settings[CONFIG_FIXED], &core->counters.fixed, error);
}

/*
 * A model that can be hybrid has one PMU, called "cpu", if this chip has only one kind of core. But
 * so has a hybrid chip on a kernel that is too old to know it, and no kind's codes are right there.
 */
static bool has_one_kind_of_core(const struct core_pmus *pmus, const char *pmu)
{
    char driver[32] = "";
    pmu_sysfs_read(&(struct pmu_sysfs){.devices = pmus->devices}, pmu, "caps", "pmu_name", driver,
                   sizeof driver);
    return strcmp(pmu, "cpu") == 0 && !strstr(driver, "generic_arch");
}

/* A CPU with one kind of core gets the first section of its model, which is the large core's. */
static const struct section *find_section(const struct config *config, const char *id, bool smt,
                                          const struct core_pmus *pmus, const char *pmu)
{
    const struct section *section;
    for (size_t position = 0; (section = next_section(config, &position));) {
        const char *wanted = section_text(section, CONFIG_PMU);
        if (matches(section, id, smt) &&
            (!wanted || name_equal(wanted, pmu) || has_one_kind_of_core(pmus, pmu)))
            break;
    }
    return section;
}

bool cpu_table_detect(const struct config *config, const struct core_pmus *pmus,
                      struct cpu_model *cpu, struct error *error)
{
    long smt = 0;
    file_read_number(AT_FDCWD, "/sys/devices/system/cpu/smt/active", &smt);
    cpu->assumed = false;
    cpu->devices = pmus->devices;
    cpu->length = MAX(pmus->length, (size_t)1);
    for (size_t kind = 0; kind < cpu->length; kind++) {
        struct core_model *core = &cpu->cores[kind];
        char id[CPU_ID_SIZE];
        text_copy(core->pmu, sizeof core->pmu, pmus->length ? pmus->kinds[kind].name : "cpu");
        core->only_pmu = core_pmus_are_hybrid(pmus) ? pmus->kinds[kind].type : 0;
        if (!cpu_id_read(id, pmus->kinds[kind].first_cpu, error) ||
            !describe_core(config, find_section(config, id, smt, pmus, core->pmu), core, error))
            return false;
        if (kind == 0)
            text_copy(cpu->id, sizeof cpu->id, id);
    }
    return true;
}

bool cpu_table_assume(const struct config *config, const char *id, struct cpu_model *cpu,
                      struct core_pmus *pmus, struct error *error)
{
    const struct section *section;
    *pmus = (struct core_pmus){.devices = pmus->devices};
    cpu->assumed = true;
    cpu->length = 0;
    if (!cpu_id_parse(cpu->id, id, error))
        return false;
    for (size_t position = 0;
         cpu->length < CORE_KINDS_MAX && (section = next_section(config, &position));) {
        const char *pmu = section_text(section, CONFIG_PMU);
        if (!matches(section, cpu->id, false) ||
            (cpu->length > 0 && (!pmu || core_pmus_index(pmus, pmu) >= 0)))
            continue;
        struct core_pmu *kind = &pmus->kinds[pmus->length++];
        text_copy(kind->name, sizeof kind->name, pmu ? pmu : "cpu");
        kind->type = PERF_TYPE_RAW + (uint32_t)cpu->length;
        if (!describe_core(config, section, &cpu->cores[cpu->length++], error))
            return false;
        if (!pmu)
            break;
    }
    for (size_t i = 0; i < cpu->length; i++) {
        text_copy(cpu->cores[i].pmu, PMU_NAME_SIZE, pmus->kinds[i].name);
        cpu->cores[i].only_pmu = cpu->length > 1 ? pmus->kinds[i].type : 0;
    }
    return cpu->length > 0 ||
           error_usage(error, "pmctop's table has neither the CPU %s nor its vendor", cpu->id);
}

bool cpu_table_describe(const struct config *config, const struct section *section,
                        struct cpu_model *cpu, struct error *error)
{
    cpu->assumed = true;
    cpu->length = 1;
    cpu->cores[0].only_pmu = 0;
    return describe_core(config, section, &cpu->cores[0], error);
}

static bool is_set_by_user(const struct section *section, enum config_key key)
{
    return section && section->settings[key].file > CONFIG_BUILTIN_FILE;
}

/* The settings are applied from the last to the first, so that the first of a name remains. */
void cpu_table_apply(struct config *config, struct cpu_model *cpu)
{
    for (size_t kind = cpu->length; kind-- > 0;) {
        for (size_t i = cpu->cores[kind].length; i-- > 0;) {
            struct cpu_definition *definition = &cpu->cores[kind].definitions[i];
            const struct section *event = config_find(config, SECTION_EVENT, definition->name);
            definition->overridden =
                is_set_by_user(event, CONFIG_USE) ||
                (definition->kind == DEFINITION_HELP && is_set_by_user(event, CONFIG_HELP));
            if (definition->kind == DEFINITION_SETTING)
                config_set_default(config, definition);
        }
    }
}
