# What tests and lints the product. `./dev test` and `./dev lint` create it in .env/tools.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - numpy=2.5.4
  - netcdf4=1.7.4
  - libnetcdf=4.10.1
  - hdf5=1.14.6
  - h5py=3.16.0
  - hdf5plugin=6.0.0
  - xarray=2026.9.0
  - cftime=1.6.5
  - zarr=3.4.1
  - rasterio=1.5.2
  - pyarrow=25.0.0
  - geopandas=1.2.0
  - pexpect=4.9
  - minio-server=2025.01.20.14.49.07
  - boto3=1.43
  - azure-storage-blob=12.31.0
  - nodejs=22  # For Azurite.
  - go-nocgo=1.26  # For fake-gcs-server.
  - ruff=0.16.9
  - mypy=1.20.0
  - clang-tools=22.1.0
  - clang-22=22.1.0  # The compiler's own headers, which clang-tidy needs.
