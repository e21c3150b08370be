foreach(name arrow arrow_flight arrow_flight_sql curl)
  beacon_import(${name})
endforeach()
beacon_module(client beacon_storage ext::arrow ext::arrow_flight ext::arrow_flight_sql ext::curl)
