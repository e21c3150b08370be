# A module of its own: most queries need no PROJ, which takes longer to load than they take to run.
beacon_module(tiff_crs beacon_formats ext::geotiff beacon_proj_context)
