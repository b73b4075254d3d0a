/* Where pmctop looks for configuration files: in /etc, and in the XDG folders. */
#pragma once

#include "util/array.h"

/* The paths of the files that exist, in the order in which to read them. The caller frees each. */
struct list search_path_find_files(void);
