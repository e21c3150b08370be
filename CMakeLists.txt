cmake_minimum_required(VERSION 3.29)
project(beacon VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# No fused multiply-add: unpacked values must not depend on the processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

find_package(GTest CONFIG REQUIRED)
find_package(Threads REQUIRED)

# An imported target ext::NAME for a library of the environment.
function(beacon_import name)
  if(TARGET ext::${name})
    return()
  endif()
  find_library(${name}_LIBRARY ${name} REQUIRED)
  cmake_path(GET ${name}_LIBRARY PARENT_PATH library_dir)
  add_library(ext::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(ext::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${library_dir}/../include)
endfunction()

foreach(name duckdb icuuc deflate zstd lz4 blosc bz2 sz hwy udunits2 edit sodium roaring)
  beacon_import(${name})
endforeach()

add_custom_target(unit_tests)

# The library beacon_NAME of every source below src/NAME, and NAME_test of its *_test.cpp files.
function(beacon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/${name}/modules/")
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  if(NOT sources)
    add_library(beacon_${name} INTERFACE)
    target_link_libraries(beacon_${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(beacon_${name} STATIC ${sources})
  target_include_directories(beacon_${name} PUBLIC src)
  target_link_libraries(beacon_${name} PUBLIC ${ARGN})
  file(GLOB modules CONFIGURE_DEPENDS src/${name}/modules/*/CMakeLists.txt)
  foreach(module ${modules})
    cmake_path(GET module PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE beacon_${name} GTest::gtest_main GTest::gmock)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endfunction()

# Code that is loaded at run time (see src/common/module.h), from the sources in the calling folder.
function(beacon_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(beacon_${name} MODULE ${sources})
  set_target_properties(beacon_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(beacon_${name} PRIVATE ${ARGN})
  target_link_options(beacon_${name} PRIVATE LINKER:--no-undefined LINKER:--as-needed)
endfunction()

enable_testing()
beacon_layer(common ext::icuuc Threads::Threads ${CMAKE_DL_LIBS})
beacon_layer(auth beacon_common ext::sodium)
beacon_layer(storage beacon_auth)
beacon_layer(array beacon_storage ext::deflate ext::zstd ext::lz4 ext::blosc ext::bz2 ext::sz ext::hwy)
beacon_layer(formats beacon_array)
beacon_layer(cf beacon_array ext::udunits2)
beacon_layer(scan beacon_cf beacon_formats)
# Nothing reads errno or the floating-point flags after arithmetic, and keeping them stops loops from being vectorised.
target_compile_options(beacon_scan PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
beacon_layer(tables beacon_cf)
beacon_layer(export beacon_cf beacon_formats)
beacon_layer(sql beacon_scan beacon_tables beacon_export ext::duckdb)
# First in the search: the environment has another re2, which Arrow brings.
foreach(folder src/include third_party/fmt/include third_party/utf8proc/include third_party/re2
    extension/parquet/include third_party/parquet third_party/thrift)
  target_include_directories(beacon_sql SYSTEM BEFORE PUBLIC ${DUCKDB_SOURCE_DIR}/${folder})
endforeach()
set_source_files_properties(src/sql/rows/parquet_source.cpp src/sql/rows/remote_parquet.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${DUCKDB_SOURCE_DIR}/third_party/fastpforlib")
target_precompile_headers(beacon_sql PRIVATE src/sql/precompiled.h)
beacon_layer(remote beacon_sql)
target_precompile_headers(beacon_remote REUSE_FROM beacon_sql)
beacon_layer(lake beacon_sql ext::roaring)
target_precompile_headers(beacon_lake REUSE_FROM beacon_sql)
foreach(folder yyjson/include snappy fastpforlib)
  target_include_directories(beacon_lake SYSTEM BEFORE PRIVATE ${DUCKDB_SOURCE_DIR}/third_party/${folder})
endforeach()
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  # Without these, ccache never caches a file that uses a precompiled header.
  set_property(TARGET beacon_sql beacon_remote beacon_lake APPEND PROPERTY CXX_COMPILER_LAUNCHER sloppiness=pch_defines,time_macros)
  set_property(TARGET beacon_sql beacon_remote beacon_lake APPEND PROPERTY COMPILE_OPTIONS -fpch-preprocess)
endif()
beacon_layer(engine beacon_remote beacon_lake)
target_compile_definitions(beacon_engine PRIVATE BEACON_VERSION="${PROJECT_VERSION}")

find_package(CLI11 CONFIG REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(beacon ${cli_sources})
# DuckDB goes first: the loader looks up its 30,000 symbols in each library in turn.
target_link_options(beacon PRIVATE ${duckdb_LIBRARY})
target_link_libraries(beacon PRIVATE beacon_engine CLI11::CLI11 ext::edit)

foreach(name ssl crypto zip grpc++ grpc gpr absl_synchronization)
  beacon_import(${name})
endforeach()
file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS src/server/*.cpp)
add_executable(beacon-server ${server_sources})
target_link_libraries(beacon-server PRIVATE beacon_engine CLI11::CLI11 ext::arrow ext::arrow_flight
  ext::arrow_flight_sql ext::grpc++ ext::grpc ext::gpr ext::absl_synchronization ext::ssl ext::crypto ext::zip)
# Mostly headers of libraries, and none of it in the way of the rows: this halves the time to compile it.
target_compile_options(beacon-server PRIVATE -O1)

add_executable(arrow_time EXCLUDE_FROM_ALL bench/arrow_time.cpp)
target_link_libraries(arrow_time PRIVATE beacon_engine)
add_executable(read_limit EXCLUDE_FROM_ALL bench/read_limit.cpp)
target_link_libraries(read_limit PRIVATE ext::deflate ext::zstd Threads::Threads)
