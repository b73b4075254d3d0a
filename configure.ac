AC_INIT([pmctop], [0.2.0])
AC_CONFIG_SRCDIR([src/app/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([LIBNL], [libnl-3.0 >= 3.2.25])
PKG_CHECK_MODULES([LIBCAP], [libcap])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.8])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4 zlib])
AC_CHECK_HEADERS([papi.h], [], [AC_MSG_ERROR([PAPI's headers are missing (Debian: libpapi-dev)])])
AC_CHECK_HEADERS([perfmon/pfmlib_perf_event.h], [],
    [AC_MSG_ERROR([libpfm4's headers are missing (Debian: libpfm4-dev)])])
AC_SEARCH_LIBS([pfm_initialize], [pfm], [], [AC_MSG_ERROR([libpfm4 is missing])])
AC_SEARCH_LIBS([PAPI_library_init], [papi], [], [AC_MSG_ERROR([PAPI is missing])])
AC_SEARCH_LIBS([log10], [m])
AC_SEARCH_LIBS([timer_create], [rt])

AC_ARG_WITH([libbpf], [AS_HELP_STRING([--without-libbpf], [leave out the bpf engine])])
have_bpf=no
AS_IF([test "$with_libbpf" != no],
    [AC_CHECK_PROG([CLANG], [clang], [clang])
     AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin:/sbin])
     PKG_CHECK_MODULES([LIBBPF], [libbpf >= 0.8],
         [AS_IF([test -n "$CLANG" && test -n "$BPFTOOL"], [have_bpf=yes])], [:])])
AS_IF([test "$have_bpf" = yes],
    [# For its BPF target, clang does not know where the system's headers are.
     BPF_INCLUDES=`$CC $CPPFLAGS -E -v - </dev/null 2>&1 |
         sed -n '/<...> search starts/,/End of search/s/^ /-idirafter /p' | tr '\n' ' '`],
    [test "$with_libbpf" = yes], [AC_MSG_ERROR([the bpf engine needs libbpf, clang and bpftool])],
    [AC_MSG_NOTICE([leaving out the bpf engine, which needs libbpf, clang and bpftool])])
AC_SUBST([BPF_INCLUDES])
AM_CONDITIONAL([HAVE_BPF], [test "$have_bpf" = yes])

AC_ARG_WITH([libmicrohttpd], [AS_HELP_STRING([--without-libmicrohttpd], [leave out pmctop serve])])
AS_IF([test "$with_libmicrohttpd" != no],
    [PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd >= 0.9.71],
        [AC_DEFINE([HAVE_MICROHTTPD], [1], [Define to have pmctop serve.])],
        [AS_IF([test "$with_libmicrohttpd" = yes], [AC_MSG_ERROR([libmicrohttpd is missing])],
            [AC_MSG_NOTICE([leaving out pmctop serve, which needs libmicrohttpd])])])])

AC_ARG_WITH([elfutils],
    [AS_HELP_STRING([--without-elfutils], [leave out the stacks and the names of profiles])])
have_elfutils=no
AS_IF([test "$with_elfutils" != no],
    [PKG_CHECK_MODULES([ELFUTILS], [libdw >= 0.181 libelf liblzma libseccomp], [have_elfutils=yes],
        [AS_IF([test "$with_elfutils" = yes],
            [AC_MSG_ERROR([pmctop-unwinder needs libdw, libelf, liblzma and libseccomp])],
            [AC_MSG_NOTICE([leaving out pmctop-unwinder, which needs libdw, libelf, liblzma and libseccomp])])])])
AS_IF([test "$have_elfutils" = yes],
    [AC_DEFINE([HAVE_ELFUTILS], [1], [Define if pmctop-unwinder is built.])])
AM_CONDITIONAL([HAVE_ELFUTILS], [test "$have_elfutils" = yes])

AC_ARG_WITH([libiberty],
    [AS_HELP_STRING([--without-libiberty], [leave the names of C++ and Rust functions mangled])])
AS_IF([test "$with_libiberty" != no && test "$have_elfutils" = yes],
    [AC_CHECK_HEADER([libiberty/demangle.h],
         [AC_CHECK_LIB([iberty], [rust_demangle_callback], [LIBIBERTY_LIBS=-liberty])], [],
         [#define HAVE_DECL_BASENAME 1])
     AS_IF([test -n "$LIBIBERTY_LIBS"],
         [AC_DEFINE([HAVE_LIBIBERTY], [1], [Define to demangle the names of functions.])],
         [test "$with_libiberty" = yes], [AC_MSG_ERROR([libiberty is missing])],
         [AC_MSG_NOTICE([leaving out the demangling of C++ and Rust, which needs libiberty])])])
AC_SUBST([LIBIBERTY_LIBS])

AC_ARG_WITH([systemdunitdir],
    [AS_HELP_STRING([--with-systemdunitdir=DIR], [the units' place @<:@PREFIX/lib/systemd/system@:>@])],
    [], [with_systemdunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdunitdir], [$with_systemdunitdir])
AC_ARG_WITH([zshcompletiondir],
    [AS_HELP_STRING([--with-zshcompletiondir=DIR], [zsh's place @<:@DATADIR/zsh/site-functions@:>@])],
    [], [with_zshcompletiondir='${datadir}/zsh/site-functions'])
AC_SUBST([zshcompletiondir], [$with_zshcompletiondir])

# The manual pages are made by running pmctop.
AM_CONDITIONAL([CAN_RUN], [test "$cross_compiling" != yes])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [have_cmocka=no; AC_MSG_NOTICE([without cmocka, make check has no unit tests])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

WARNING_CFLAGS="-Wall -Wextra"
AC_ARG_ENABLE([strict],
    [AS_HELP_STRING([--enable-strict], [turn on many more warnings, as errors])])
AS_IF([test "$enable_strict" = yes],
    [WARNING_CFLAGS="$WARNING_CFLAGS -Werror -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef"
     WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual"
     WARNING_CFLAGS="$WARNING_CFLAGS -Wwrite-strings -Wpointer-arith -Wold-style-definition"])
AC_SUBST([WARNING_CFLAGS])

# Each is left out where the toolchain lacks it. The user's own flags come later, and so prevail.
AC_DEFUN([PMCTOP_HARDEN],
    [AC_MSG_CHECKING([whether $CC takes $1])
     saved=$CFLAGS
     CFLAGS="-Werror $1 $CFLAGS $CPPFLAGS"
     AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
         int main(void) { return 0; }]])],
         [$2="$$2 $1"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
     CFLAGS=$saved])
PMCTOP_HARDEN([-fstack-protector-strong], [HARDENING_CFLAGS])
PMCTOP_HARDEN([-fstack-clash-protection], [HARDENING_CFLAGS])
PMCTOP_HARDEN([-fcf-protection], [HARDENING_CFLAGS])
PMCTOP_HARDEN([-fPIE], [HARDENING_CFLAGS])
PMCTOP_HARDEN([-fPIE -pie], [HARDENING_LDFLAGS])
PMCTOP_HARDEN([[-Wl,-z,relro,-z,now]], [HARDENING_LDFLAGS])
# It needs optimization, and would hide faults from the sanitizers.
AS_CASE([" $CFLAGS $CPPFLAGS "], [*_FORTIFY_SOURCE* | *-fsanitize* | *" -O0 "*], [],
    [*" -O"*], [PMCTOP_HARDEN([-D_FORTIFY_SOURCE=2], [HARDENING_CFLAGS])])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
