file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# Files named *_avx2.c and *_avx512.c hold the code for one vector width, which is chosen at run time.
foreach(source IN LISTS sources)
  if(source MATCHES "_avx(2|512)\\.c$" AND NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(REMOVE_ITEM sources ${source})
  elseif(source MATCHES "_avx2\\.c$")
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  elseif(source MATCHES "_avx512\\.c$")
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mfma")
  endif()
  if(KRIGO_SANITIZE AND source MATCHES "/numeric/[^/]*$")
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -O3)
  endif()
endforeach()

add_library(krigo_objects OBJECT ${sources})
target_compile_definitions(krigo_objects PRIVATE KRIGO_VERSION="${PROJECT_VERSION}")
target_include_directories(krigo_objects PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(krigo_objects PUBLIC
  openblas ${SLEEF_LIBRARY} PkgConfig::JANSSON OpenMP::OpenMP_C Threads::Threads m)

add_library(krigo_static STATIC)
target_link_libraries(krigo_static PUBLIC krigo_objects)

add_library(krigo_shared SHARED)
target_link_libraries(krigo_shared PRIVATE krigo_objects)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(krigo_shared PRIVATE LINKER:--version-script=${exports})
# Before 1.0 a minor version may change the structs, so the soname carries it.
set_target_properties(krigo_shared PROPERTIES
  LINK_DEPENDS ${exports} OUTPUT_NAME krigo VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
