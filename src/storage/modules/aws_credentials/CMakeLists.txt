foreach(name aws-crt-cpp aws-c-auth aws-c-sdkutils aws-c-common)
  beacon_import(${name})
endforeach()
beacon_module(aws_credentials beacon_common ext::aws-crt-cpp ext::aws-c-auth ext::aws-c-sdkutils ext::aws-c-common)
