AC_INIT([mailbox], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
LT_INIT([disable-static])
AC_CHECK_SIZEOF([long])
AC_RUN_IFELSE([AC_LANG_SOURCE([[#include "probe.c"]])], [status=0], [status=$?])
AC_MSG_NOTICE([the probe gave $status, and a long has $ac_cv_sizeof_long bytes])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
