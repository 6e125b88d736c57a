function(require found what package)
  if(NOT ${found})
    message(FATAL_ERROR "krigo needs ${what}. On Debian and Ubuntu, install ${package}.")
  endif()
endfunction()

find_package(PkgConfig)
require(PKG_CONFIG_FOUND pkg-config pkg-config)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
require(JANSSON_FOUND Jansson libjansson-dev)
find_library(SLEEF_LIBRARY sleef)
require(SLEEF_LIBRARY SLEEF libsleef-dev)

# OpenBLAS is linked in, from its build without threads. A shared one would be whichever build the
# host program had loaded, with a thread count and a choice of kernels that are not ours to change.
find_library(OPENBLAS_ARCHIVE libopenblas.a PATH_SUFFIXES openblas-serial)
require(OPENBLAS_ARCHIVE "the static archive of OpenBLAS's serial build" libopenblas-serial-dev)
find_path(CBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-serial openblas)
require(CBLAS_INCLUDE_DIR "OpenBLAS's headers" libopenblas-serial-dev)
find_path(LAPACK_INCLUDE_DIR lapack.h PATH_SUFFIXES openblas)
require(LAPACK_INCLUDE_DIR lapack.h liblapacke-dev)
find_library(FORTRAN_LIBRARY NAMES libgfortran.so.5 gfortran)
require(FORTRAN_LIBRARY "the GNU Fortran library" libgfortran5)

file(STRINGS ${OPENBLAS_ARCHIVE} threaded REGEX "^exec_blas$" LIMIT_COUNT 1 LIMIT_INPUT 4000000)
if(threaded)
  message(FATAL_ERROR "${OPENBLAS_ARCHIVE} has threads of its own. Install OpenBLAS's serial build "
    "(Debian: libopenblas-serial-dev; from source: USE_THREAD=0), and name its libopenblas.a with "
    "-DOPENBLAS_ARCHIVE.")
endif()

# src/numeric/blas.c answers the wrapped calls. gotoblas_init is OpenBLAS's constructor.
add_library(openblas INTERFACE)
target_include_directories(openblas SYSTEM INTERFACE ${CBLAS_INCLUDE_DIR} ${LAPACK_INCLUDE_DIR})
target_link_libraries(openblas INTERFACE ${OPENBLAS_ARCHIVE} ${FORTRAN_LIBRARY})
target_link_options(openblas INTERFACE
  LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free,--wrap=getenv
  LINKER:--wrap=dgemm_small_matrix_permit_SKYLAKEX
  LINKER:--undefined=__wrap_getenv,--undefined=gotoblas_init,-z,noexecstack)
