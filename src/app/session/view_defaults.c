#include "app/session/view_defaults.h"

#include <sys/stat.h>

#include "config/search_path.h"
#include "util/text.h"

/* The keys of [settings] that stand for an option. A saved view overrides those that it has too. */
static const struct {
    enum config_key key;
    enum option_id option;
    bool is_saved;
} settings[] = {
    {CONFIG_GROUP_BY, OPTION_GROUP_BY, true}, {CONFIG_VIEW_COLUMNS, OPTION_COLUMNS, true},
    {CONFIG_VIEW_SORT, OPTION_SORT, true},    {CONFIG_REVERSE, OPTION_REVERSE, true},
    {CONFIG_FILTER, OPTION_FILTER, true},     {CONFIG_CMDLINE, OPTION_CMDLINE, true},
    {CONFIG_IDLE, OPTION_IDLE, true},         {CONFIG_DELAY, OPTION_DELAY, false},
    {CONFIG_MIN_CPU, OPTION_MIN_CPU, false},  {CONFIG_LIMIT, OPTION_LIMIT, false},
    {CONFIG_HISTORY, OPTION_HISTORY, false},  {CONFIG_COLOR, OPTION_COLOR, false},
    {CONFIG_ASCII, OPTION_ASCII, false},      {CONFIG_MOUSE, OPTION_NO_MOUSE, false},
};

/* Whether the command line has settled an option, by itself or through another. */
static bool is_settled(const struct options *options, enum option_id id)
{
    const bool *given = options->given;
    bool functions = grouping_is_functions(options->view.grouping);
    switch (id) {
    case OPTION_GROUP_BY:
        return given[id] || given[OPTION_THREADS];
    case OPTION_COLUMNS:
        return given[id] || given[OPTION_SCREEN] || functions;
    case OPTION_SORT:
    case OPTION_REVERSE:
        return given[id] || given[OPTION_SORT] || functions;
    case OPTION_FILTER:
        return given[id] || functions;
    default:
        return given[id] || !command_accepts(options->command, id);
    }
}

static bool set_option(struct options *options, enum option_id id, const char *value,
                       struct error *error)
{
    if (!options_set(options, id, value, error))
        return false;
    if (options->host && option_table[id].flags & REMOTE_OPTION)
        options->remote_options[options->remote_option_count++] = (struct remote_option){id, value};
    return true;
}

static bool apply_settings(struct options *options, const struct section *section,
                           const struct saved_view *saved, struct error *error)
{
    for (size_t i = 0; section && i < COUNT_OF(settings); i++) {
        const struct setting *setting = &section->settings[settings[i].key];
        enum option_id id = settings[i].option;
        bool is_flag = !option_table[id].argument;
        if (!setting->text || is_settled(options, id) || (saved->root && settings[i].is_saved) ||
            (id == OPTION_DELAY && saved->delay) ||
            (is_flag && setting->number != (id == OPTION_NO_MOUSE ? CONFIG_NO : CONFIG_YES)))
            continue;
        if (!set_option(options, id, is_flag ? NULL : setting->text, error))
            return error_context(error, "%s", setting->place);
    }
    return true;
}

static bool apply_saved(struct options *options, const struct saved_view *saved,
                        struct error *error)
{
    struct view_options *view = &options->view;
    view->saved = saved;
    view->cmdline |= saved->cmdline;
    view->idle |= saved->idle;
    if (!is_settled(options, OPTION_GROUP_BY) && !grouping_is_cpus(saved->grouping))
        view->grouping = saved->grouping;
    if (!view->screen)
        view->screen = saved->screen;
    if (!is_settled(options, OPTION_COLUMNS))
        view->columns = saved->columns;
    return !saved->delay || is_settled(options, OPTION_DELAY) ||
           set_option(options, OPTION_DELAY, saved->delay, error);
}

static void read_saved(struct view_defaults *defaults, const struct setup *setup)
{
    char path[PATH_MAX];
    struct stat status;
    struct error error;
    search_path_of_saved_view(path);
    if (stat(path, &status) != 0)
        return;
    bool is_file = S_ISREG(status.st_mode) || error_fail(&error, "it is no regular file");
    if (!is_file || !saved_view_read(&defaults->saved, path, &setup->registry, &error))
        text_format(defaults->warning, sizeof defaults->warning,
                    "The saved view is not used; W replaces it. %s: %s", path, error.message);
}

bool view_defaults_apply(struct view_defaults *defaults, struct options *options,
                         const struct setup *setup, enum medium medium, struct error *error)
{
    const struct section *section = config_find(&setup->config, SECTION_SETTINGS, "");
    const struct saved_view *saved = &defaults->saved;
    if (medium == MEDIUM_DATA || !options->command->run_dashboard || options->format->write_profile)
        return true;
    if (medium == MEDIUM_DASHBOARD)
        read_saved(defaults, setup);
    if ((saved->root && !apply_saved(options, saved, error)) ||
        !apply_settings(options, section, saved, error))
        return false;
    bool tree = saved->root ? saved->tree
                            : section_text(section, CONFIG_TREE) &&
                                  section->settings[CONFIG_TREE].number == CONFIG_YES;
    options->view.tree = tree && medium == MEDIUM_DASHBOARD &&
                         !is_settled(options, OPTION_GROUP_BY) &&
                         options->view.grouping == GROUP_PROCESS;
    return true;
}

void view_defaults_finish(const struct view_defaults *defaults, const struct options *options,
                          const struct run *run, struct view *view)
{
    const struct saved_view *saved = &defaults->saved;
    if (saved->root && !is_settled(options, OPTION_FILTER))
        text_copy(view->options.filter, FILTER_SIZE, saved->filter);
    if (grouping_is_cpus(saved->grouping) && run->per_cpu &&
        !is_settled(options, OPTION_GROUP_BY)) {
        view->options.grouping = GROUP_CPU;
        view_reset_invalid_sort(view);
    }
}
