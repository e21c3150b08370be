beacon_import(arrow)
beacon_module(arrow beacon_tables ext::arrow)
