# What builds and runs the product. `./dev` creates it in .env/build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libduckdb=1.5.1
  - icu=78
  - libdeflate=1.25
  - blosc=1.21.6
  - bzip2=1.0.8
  - zstd=1.5.7
  - lz4-c=1.10.0
  - libaec=1.1.5
  - libhwy=1.4.0
  - libnetcdf=4.10.1
  - hdf5=2.2.0
  - libtiff=4.7.2
  - geotiff=1.7.4
  - proj=9.8.1
  - udunits2=2.2.28
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - gtest=1.18.0
  - gxx_linux-64=14
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - python=3.12
  - pip=26.2
