# Gives Beacon::Beacon, whose API is <beacon/engine/engine.h>.
if(NOT TARGET Beacon::Beacon)
  get_filename_component(_beacon_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Beacon::Beacon SHARED IMPORTED)
  set_target_properties(Beacon::Beacon PROPERTIES
    IMPORTED_LOCATION "${_beacon_prefix}/lib/libbeacon.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_beacon_prefix}/include;${_beacon_prefix}/include/beacon"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    # The prefix's C++ library may be newer than the compiler's, and is the one that the program will use.
    INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined")
  unset(_beacon_prefix)
endif()
