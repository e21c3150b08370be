foreach(name azure-identity azure-core)
  beacon_import(${name})
endforeach()
beacon_module(azure_credentials beacon_common ext::azure-identity ext::azure-core)
