pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(FLINT_LIBRARY flint REQUIRED)
# From FLINT 3 on, Arb is part of FLINT.
find_library(ARB_LIBRARY NAMES flint-arb arb flint REQUIRED)
find_path(ARB_INCLUDE_DIR arb.h PATH_SUFFIXES flint REQUIRED)

# Each of these programs takes in all of krigo and OpenBLAS, and mold does that far sooner.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=mold HAVE_MOLD)
add_link_options($<$<BOOL:${HAVE_MOLD}>:-fuse-ld=mold>)

file(GLOB helpers CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${helpers})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(test_support SYSTEM PUBLIC ${ARB_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC krigo_cli PkgConfig::CMOCKA ${ARB_LIBRARY} ${FLINT_LIBRARY}
  ${GMP_LIBRARY})

file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_machine PRIVATE KRIGO_EMULATED)
endif()

target_link_options(test_interruptions PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
# It forks often, which is slow while ASan holds on to much freed memory.
set_tests_properties(test_interruptions PROPERTIES ENVIRONMENT ASAN_OPTIONS=quarantine_size_mb=2)

add_subdirectory(fuzz)

# Never built here: it tells clang-tidy how to read the R package's C.
find_path(R_INCLUDE_DIR Rinternals.h PATHS /usr/share/R/include /usr/lib64/R/include)
file(GLOB r_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/r/src/*.c)
if(R_INCLUDE_DIR AND r_sources)
  add_library(r_package OBJECT EXCLUDE_FROM_ALL ${r_sources})
  target_include_directories(r_package PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(r_package SYSTEM PRIVATE ${R_INCLUDE_DIR})
endif()
