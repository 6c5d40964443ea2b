cmake_minimum_required(VERSION 3.20)
project(lanewise LANGUAGES CXX)

option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)
option(LANEWISE_PORTABLE "Leave out the AVX2 versions of the vector loops" OFF)
set(LANEWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)  # for editors, and for tests/vectorised.py
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cpp/(bindings|tests)/[^/]*$")
# Object files, since a linker would leave out those of an archive that only register a part.
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC cpp)
target_precompile_headers(core PRIVATE <algorithm> <array> <bit> <cmath> <functional> <map> <memory>
  <numbers> <optional> <span> <stdexcept> <string> <vector>)
find_package(Threads REQUIRED)
target_link_libraries(core PUBLIC Threads::Threads)

if(NOT MSVC)
  # Without fused multiply-adds, vector and scalar code round alike, and so do all processors.
  target_compile_options(core PUBLIC
    -ffp-contract=off -fno-math-errno -fno-trapping-math $<$<CXX_COMPILER_ID:GNU>:-fopenmp-simd>
    -Wall -Wextra -Wshadow -Wfloat-conversion $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)
  # The exception is training's matrix product, which they make twice as fast.
  set_source_files_properties(cpp/learning/matrix.cpp PROPERTIES
    COMPILE_OPTIONS -ffp-contract=fast SKIP_PRECOMPILE_HEADERS ON)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND NOT MSVC)
  # Vector loops join conditions with & and | on purpose, and stay scalar in builds for debugging.
  target_compile_options(core PUBLIC
    -Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses -Wno-pass-failed)
  # Clang's `flatten` inlines only one level of calls, and at -O3 Clang forgets that a loop's
  # passes are independent. Either keeps some of the hottest loops scalar.
  target_compile_options(core PRIVATE
    "$<$<CONFIG:Release>:-O2;SHELL:-mllvm -inlinehint-threshold=1000>")
endif()
if(LANEWISE_PORTABLE)
  target_compile_definitions(core PUBLIC LANEWISE_PORTABLE)
endif()
if(LANEWISE_SANITIZE)
  target_compile_options(core PUBLIC -g1 -fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(core PUBLIC -fsanitize=${LANEWISE_SANITIZE})
endif()

if(SKBUILD)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${binding_sources})
  target_precompile_headers(_core PRIVATE cpp/bindings/bindings.hpp)
  target_link_libraries(_core PRIVATE core)
  install(TARGETS _core DESTINATION lanewise)
else()
  file(GLOB test_sources CONFIGURE_DEPENDS cpp/tests/*_test.cpp)
  foreach(source ${test_sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE core)
  endforeach()
endif()
