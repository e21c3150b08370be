# pip builds without the preset, so this finds the same in the conda environment of its Python.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
  OUTPUT_VARIABLE environment COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${environment}/lib/libduckdb.so)
  message(FATAL_ERROR "Run pip in a conda environment made from Beacon's environment.yml")
endif()
set(CMAKE_CXX_COMPILER ${environment}/bin/x86_64-conda-linux-gnu-c++)
list(APPEND CMAKE_PREFIX_PATH ${environment})
set(CMAKE_INSTALL_RPATH ${environment}/lib)
set(DUCKDB_SOURCE_DIR ${CMAKE_BINARY_DIR}/duckdb)
if(NOT EXISTS ${DUCKDB_SOURCE_DIR})
  # pip hides the environment's packages from a build, itself among them.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH ${environment}/bin/python
    ${CMAKE_SOURCE_DIR}/tools/fetch_duckdb_headers.py ${DUCKDB_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
