# What builds the workbench. `./dev` creates it in .env/web.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=22
