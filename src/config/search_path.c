#include "config/search_path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/text.h"

/* The XDG specification says to ignore a relative folder. */
static void add_if_exists(struct list *paths, const char *folder, const char *subfolder)
{
    char path[PATH_MAX];
    struct stat status;
    text_format(path, sizeof path, "%s%s/pmctop/config.ini", folder ? folder : "", subfolder);
    if (folder && *folder == '/' && stat(path, &status) == 0)
        list_add(paths, xstrdup(path));
}

struct list search_path_find_files(void)
{
    struct list paths = {0};
    char folders[PATH_MAX];
    const char *listed = secure_getenv("XDG_CONFIG_DIRS");
    text_format(folders, sizeof folders, ":%s", listed && *listed ? listed : "/etc/xdg");
    add_if_exists(&paths, "/etc", "");
    /* The first folder of the list overrides the others, and so is read last. */
    for (char *colon; (colon = strrchr(folders, ':')); *colon = '\0')
        add_if_exists(&paths, colon + 1, "");
    const char *home = secure_getenv("XDG_CONFIG_HOME");
    bool is_set = home && *home == '/';
    add_if_exists(&paths, is_set ? home : secure_getenv("HOME"), is_set ? "" : "/.config");
    return paths;
}

void search_path_of_saved_view(char path[PATH_MAX])
{
    const char *folder = secure_getenv("XDG_STATE_HOME");
    bool is_set = folder && *folder == '/';
    folder = is_set ? folder : secure_getenv("HOME");
    path[0] = '\0';
    if (folder && *folder == '/')
        text_format(path, PATH_MAX, "%s%s/pmctop/view.json", folder, is_set ? "" : "/.local/state");
}
