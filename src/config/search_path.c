/* Which files a configuration is read from, and in which order. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/config.h"
#include "util/text.h"
#include "util/text_file.h"

static const unsigned char builtin[] = {
#include <builtin.inc>
    0};

static bool add_file(struct config *config, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool added = text_file_read(path, CONFIG_BYTES_MAX, &text, error) &&
                 config_add(config, text.data, path, error);
    buffer_free(&text);
    return added;
}

/* XDG's rule is that a relative path is ignored. */
static bool add_if_there(struct config *config, const char *folder, const char *below,
                         struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    text_format(path, sizeof path, "%s%s/pmctop/config.ini", folder ? folder : "", below);
    return !folder || *folder != '/' || stat(path, &status) != 0 || add_file(config, path, error);
}

bool config_load(struct config *config, const char *path, struct error *error)
{
    if (!config_add(config, (const char *)builtin, "builtin.ini", error))
        return false;
    if (path)
        return add_file(config, path, error);
    char folders[PATH_MAX];
    const char *listed = secure_getenv("XDG_CONFIG_DIRS");
    text_format(folders, sizeof folders, ":%s", listed && *listed ? listed : "/etc/xdg");
    bool added = add_if_there(config, "/etc", "", error);
    /* The first in the list matters most, and so is read last. */
    for (char *colon; added && (colon = strrchr(folders, ':')); *colon = '\0')
        added = add_if_there(config, colon + 1, "", error);
    const char *home = secure_getenv("XDG_CONFIG_HOME");
    bool set = home && *home == '/';
    return added &&
           add_if_there(config, set ? home : secure_getenv("HOME"), set ? "" : "/.config", error);
}
