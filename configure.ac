AC_PREREQ([2.69])
AC_INIT([stalltop], [0.1.0])
AC_CONFIG_SRCDIR([include/stalltop/snapshot.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED

AC_SEARCH_LIBS([pthread_create], [pthread])
LIBS="-lm $LIBS"
PKG_CHECK_MODULES([REQUIRED], [ncursesw libproc2 inih json-c])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
