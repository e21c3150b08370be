# `./dev package` runs rattler-build on this, after the build. It packs that build, and compiles nothing itself.
package:
  name: beacon-cpp
  version: ${{ env.get("BEACON_VERSION") }}

build:
  script:
    - ${{ env.get("BEACON_CMAKE") }} --install ${{ env.get("BEACON_BUILD") }} --prefix $PREFIX --strip
  dynamic_linking:
    binary_relocation: false # The run paths are relative already.

requirements:
  run: RUN_REQUIREMENTS

about:
  summary: A SQL engine and server for scientific files
  license: Apache-2.0
