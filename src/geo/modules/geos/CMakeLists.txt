beacon_import(geos_c)
beacon_module(geos beacon_geo ext::geos_c)
