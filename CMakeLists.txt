cmake_minimum_required(VERSION 3.20)
project(krigo VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Gaussian-process conditioning that audits every answer")

option(KRIGO_TESTS "Build the unit tests and the benchmarks" OFF)
option(KRIGO_PORTABLE "Use the portable forms of the calls that only Linux has" OFF)
option(KRIGO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KRIGO_LIBRARY_ONLY "Build the library alone, as the R package does" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# C11 and POSIX. Only src/base/system.c and cli/base/system.c ask for more.
add_compile_definitions(_XOPEN_SOURCE=700 $<$<BOOL:${KRIGO_PORTABLE}>:KRIGO_PORTABLE>)
# The round-off bounds and the double-double arithmetic need each operation rounded as written.
add_compile_options(-ffp-contract=off -fno-math-errno -Werror=implicit-function-declaration
                    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(KRIGO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-O1) # halves the time to compile; src/numeric/ has the loops that need more
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
add_subdirectory(src)
if(KRIGO_LIBRARY_ONLY)
  return()
endif()
add_subdirectory(cli)
include(cmake/install.cmake)
if(KRIGO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
