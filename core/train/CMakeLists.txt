calotype_library(train TENSORS
  SOURCES adamw.cpp compute.cpp container.cpp estimates.cpp job.cpp learner.cpp method.cpp model.cpp model_source.cpp
          moving_average.cpp previews.cpp schedule.cpp steering.cpp teacher_features.cpp trainer.cpp validation.cpp
  PUBLIC calotype_data calotype_launch)
