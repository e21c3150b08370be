foreach(name curl crypto pugixml)
  beacon_import(${name})
endforeach()
beacon_module(buckets beacon_storage ext::curl ext::crypto ext::pugixml)
