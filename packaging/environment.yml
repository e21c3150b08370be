# What makes the conda package. `./dev package` creates it in .env/package.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63.0
