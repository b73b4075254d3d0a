/* Where pmctop looks for configuration files: in /etc, and in the XDG folders. */
#pragma once

#include <limits.h>

#include "util/array.h"

/* The paths of the files that exist, in the order in which to read them. The caller frees each. */
struct list search_path_find_files(void);

/* The path of the saved view, which need not exist. It is empty if the user has no home. */
void search_path_of_saved_view(char path[PATH_MAX]);
