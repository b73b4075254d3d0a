#include "symbol/demangle.h"

#include <stdbool.h>
#include <string.h>

#include "util/macros.h"

#ifdef HAVE_LIBIBERTY
/* Otherwise libiberty declares a basename that conflicts with the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

enum { MANGLED_MAX = 4096 };

static void append(const char *text, size_t length, void *name)
{
    size_t used = strlen(name);
    length = MIN(length, UNWIND_NAME_MAX - used);
    memcpy((char *)name + used, text, length);
    ((char *)name)[used + length] = '\0';
}

void demangle(const char *symbol, char name[UNWIND_NAME_MAX + 1])
{
    char plain[MANGLED_MAX + 1];
    size_t length = strnlen(symbol, MANGLED_MAX);
    memcpy(plain, symbol, length);
    plain[length] = '\0';
    /* Only a name that starts like an identifier has a version: Go's may have an @ of their own. */
    char *version = strchr(plain, '@');
    if (version && version > plain && !memchr(plain, '/', (size_t)(version - plain)))
        *version = '\0';
#ifdef HAVE_LIBIBERTY
    /* Rust comes first, because its older names are valid in C++ too. */
    name[0] = '\0';
    if (rust_demangle_callback(plain, DMGL_NO_OPTS, append, name) && name[0])
        return;
    name[0] = '\0';
    if (cplus_demangle_v3_callback(plain, DMGL_NO_OPTS, append, name) && name[0])
        return;
#endif
    name[0] = '\0';
    append(plain, strlen(plain), name);
}
