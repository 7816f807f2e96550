calotype_library(launch
  SOURCES detach.cpp handover.cpp hardware.cpp launch_plan.cpp launcher.cpp local_ranks.cpp nodes.cpp queue.cpp
          rank_place.cpp removal_watch.cpp slurm.cpp socket.cpp supervisor.cpp sweep.cpp worker_request.cpp
  PUBLIC calotype_config calotype_run
  PRIVATE ${CMAKE_DL_LIBS})
