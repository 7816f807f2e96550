calotype_library(train TENSORS
  SOURCES adamw.cpp compute.cpp container.cpp estimates.cpp job.cpp learner.cpp method.cpp model.cpp model_source.cpp
          moving_average.cpp previews.cpp schedule.cpp steering.cpp trainer.cpp
  PUBLIC calotype_data calotype_launch)
