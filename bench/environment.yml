# The benchmark's peers. `./dev bench` creates it in .env/bench.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2.5.4
  - xarray=2026.9.0
  - dask-core=2026.8.0
  - netcdf4=1.7.4
  - h5py=3.16.0
  - zarr=3.4.1
  - rasterio=1.5.0
  - tensorstore=0.1.65
  - libnetcdf=4.10.1
  - pyarrow=23.0.0
  - s3fs=2026.9.0
  - boto3=1.43.65
  - h5netcdf=1.8.1
  - minio-server=2025.01.20.14.49.07
  - time=1
  - pip=26.2
  - pip:
      - adbc-driver-flightsql==1.13.0
      - atlas-python==0.14.0
      - beacondb==2.0.2
      - deltalake==1.8.0
      - duckdb==1.5.1
      - icechunk==2.6.1
      - pyiceberg[sql-sqlite,pyiceberg-core]==0.12.0
