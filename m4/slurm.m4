dnl A plugin loads only into the Slurm release whose spank.h it was built with.
AC_DEFUN([SNCCL_SLURM], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed, if not on the include path])],
    [SLURM_CFLAGS="-I$withval/include" SLURM_BIN="$withval/bin"])
  AC_SUBST([SLURM_BIN])
  AC_SUBST([SLURM_CFLAGS])
  snccl_saved_cppflags=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $SLURM_CFLAGS"
  AC_CHECK_HEADER([slurm/spank.h], [],
    [AC_MSG_ERROR([slurm/spank.h is missing: install libslurm-dev (Debian, Ubuntu) or slurm-devel (RHEL, SUSE), or give --with-slurm=PREFIX])],
    [#include <stdint.h>])
  AC_MSG_CHECKING([which Slurm release the plugin will load into])
  AC_COMPUTE_INT([snccl_slurm], [SLURM_VERSION_NUMBER], [#include <stdint.h>
#include <slurm/spank.h>], [AC_MSG_FAILURE([slurm/spank.h does not say])])
  AC_SUBST([SLURM_RELEASE], [`printf %d.%02d $((snccl_slurm >> 16)) $((snccl_slurm >> 8 & 255))`])
  AC_MSG_RESULT([$SLURM_RELEASE])
  CPPFLAGS=$snccl_saved_cppflags
])
