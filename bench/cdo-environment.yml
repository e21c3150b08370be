# CDO, apart from the other peers. Its later builds need libnetcdf 4.9.3, which starts a shell for each file that it
# opens and so would make every peer six times slower at opening one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cdo=2.4.1
