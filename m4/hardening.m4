dnl HARDENING_FLAG(VARIABLE, FLAGS, [PROLOGUE])
dnl Adds FLAGS to VARIABLE if a program builds with them and no warning.
AC_DEFUN([HARDENING_FLAG], [
	AC_MSG_CHECKING([whether to use $2])
	saved_CFLAGS=$CFLAGS
	CFLAGS="$HARDENING_CFLAGS $2 $CFLAGS -Werror"
	AC_LINK_IFELSE([AC_LANG_SOURCE([[$3
		#include <stdio.h>
		int main(int argc, char **argv)
		{
			char line[64];

			return snprintf(line, sizeof(line), "%d", argc) < 0 || puts(*argv) < puts(line);
		}]])], [usable=yes; $1="$$1 $2"], [usable=no])
	CFLAGS=$saved_CFLAGS
	AC_MSG_RESULT([$usable])
])

dnl It needs the optimiser, hides errors from the sanitizers, and may be the distribution's choice.
AC_DEFUN([HARDENING_FORTIFY], [
	AS_CASE(["$CC $CFLAGS"], [*-fsanitize=*], [], [
		for level in 3 2; do
			HARDENING_FLAG([HARDENING_CPPFLAGS], [-D_FORTIFY_SOURCE=$level], [
				#if !defined __OPTIMIZE__ || _FORTIFY_SOURCE != $level
				#error
				#endif])
			test "$usable" = yes && break
		done
	])
])

dnl Sets HARDENING_CPPFLAGS, _CFLAGS and _LDFLAGS. The user's flags come after them, and win.
AC_DEFUN([HARDENING], [
	AC_ARG_ENABLE([hardening],
		[AS_HELP_STRING([--disable-hardening], [add no compiler or linker flags against exploits])])
	AS_IF([test "$enable_hardening" != no], [
		HARDENING_FLAG([HARDENING_CFLAGS], [-fstack-protector-strong])
		HARDENING_FLAG([HARDENING_CFLAGS], [-fstack-clash-protection])
		HARDENING_FLAG([HARDENING_CFLAGS], [-fcf-protection=full])
		HARDENING_FLAG([HARDENING_CFLAGS], [-mbranch-protection=standard])
		HARDENING_FLAG([HARDENING_CFLAGS], [-fPIE])
		HARDENING_FLAG([HARDENING_LDFLAGS], [-pie])
		HARDENING_FLAG([HARDENING_LDFLAGS], [-Wl,-z,relro,-z,now])
		HARDENING_FLAG([HARDENING_LDFLAGS], [-Wl,-z,noexecstack])
		HARDENING_FORTIFY
	])
	AC_DEFINE_UNQUOTED([HARDENING_FLAGS], ["$HARDENING_CPPFLAGS$HARDENING_CFLAGS"],
		[Here so that a change rebuilds every object.])
	AC_SUBST([HARDENING_CPPFLAGS])
	AC_SUBST([HARDENING_CFLAGS])
	AC_SUBST([HARDENING_LDFLAGS])
])
