calotype_library(launch
  SOURCES hardware.cpp local.cpp rank_place.cpp socket.cpp worker_request.cpp
  PUBLIC calotype_config calotype_run
  PRIVATE ${CMAKE_DL_LIBS})
