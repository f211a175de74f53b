AC_PREREQ([2.69])
AC_INIT([stalltop], [0.1.0])
AC_CONFIG_SRCDIR([include/stalltop/model/snapshot.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
PKG_PROG_PKG_CONFIG
HARDENING

AC_SEARCH_LIBS([pthread_create], [pthread])
dnl For the demangler of libstdc++, which is loaded only if a C++ name turns up.
AC_SEARCH_LIBS([dlopen], [dl])
LIBS="-lm $LIBS"
PKG_CHECK_EXISTS([libproc2], [procps=libproc2],
	[PKG_CHECK_EXISTS([libprocps], [procps=libprocps], [procps=libproc2])])
AM_CONDITIONAL([HAVE_LIBPROC2], [test "$procps" = libproc2])
PKG_CHECK_MODULES([REQUIRED], [ncursesw $procps json-c libzstd])

dnl OPTIONAL(name, PREFIX, what it is for, commands that clear `found` if something is missing)
AC_DEFUN([OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])], [], [with_$1=check])
	found=no
	AS_IF([test "$with_$1" != no], [found=yes; $4])
	AS_IF([test "$found" = no && test "$with_$1" = yes], [AC_MSG_ERROR([cannot build $3])])
	AS_IF([test "$found" = yes], [
		AC_DEFINE([HAVE_$2], [1], [Whether to build $3.])
		OPTIONAL_CFLAGS="$OPTIONAL_CFLAGS $$2_CFLAGS"
		OPTIONAL_LIBS="$OPTIONAL_LIBS $$2_LIBS"
	], [AC_MSG_NOTICE([leaving out $3])])
	AM_CONDITIONAL([HAVE_$2], [test "$found" = yes])
])
AC_SUBST([OPTIONAL_CFLAGS])
AC_SUBST([OPTIONAL_LIBS])

OPTIONAL([bpf], [BPF], [the BPF engine (libbpf and clang)], [
	PKG_CHECK_MODULES([BPF], [libbpf >= 1.0], [], [found=no])
	AC_CHECK_PROG([CLANG], [clang], [clang])
	AS_IF([test -z "$CLANG"], [found=no])
	dnl For the BPF target, clang does not look where this compiler finds asm/types.h.
	ASM_INCLUDE=$($CC $CPPFLAGS $CFLAGS -M -include asm/types.h -x c /dev/null 2>/dev/null |
		tr ' ' '\n' | $SED -n 's|/asm/types.h$||p')
	AC_SUBST([ASM_INCLUDE])
])

OPTIONAL([zydis], [ZYDIS], [the estimate (Zydis, on x86-64)], [
	AC_CHECK_DECL([__x86_64__], [], [found=no])
	AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [ZYDIS_LIBS=-lZydis], [found=no])
	AC_CHECK_HEADER([Zydis/Zydis.h], [], [found=no])
])

OPTIONAL([libdw], [LIBDW], [function names and source lines (libdw)], [
	PKG_CHECK_MODULES([LIBDW], [libdw libelf], [], [found=no])
])

OPTIONAL([expat], [EXPAT], [the reader of .tiptoprc (expat)], [
	PKG_CHECK_MODULES([EXPAT], [expat >= 2.4], [], [found=no])
])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
