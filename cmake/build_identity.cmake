# A script: writes OUTPUT, which defines BuildIdentity() from the sources below SOURCE_DIR.
file(GLOB_RECURSE sources ${SOURCE_DIR}/src/*.cpp ${SOURCE_DIR}/src/*.h ${SOURCE_DIR}/src/*.sql)
foreach(source ${sources} ${SOURCE_DIR}/environment.yml)
  file(SHA1 ${source} own)
  string(SHA1 digest "${digest}${own}")
endforeach()
file(WRITE ${OUTPUT} "#include \"common/build_identity.h\"\n"
  "std::string_view beacon::BuildIdentity() { return \"${digest}\"; }\n")
