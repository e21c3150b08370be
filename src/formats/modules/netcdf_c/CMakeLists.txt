beacon_import(netcdf)
beacon_import(hdf5)
beacon_module(netcdf_c beacon_formats ext::netcdf ext::hdf5)
