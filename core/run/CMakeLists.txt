calotype_library(run
  SOURCES checkpoint_index.cpp control.cpp events.cpp launch_record.cpp liveness.cpp mirror_link.cpp
          preview_index.cpp progress_bar.cpp reporter.cpp run_folder.cpp slurm_job.cpp status.cpp stop_signals.cpp
          tensorboard_log.cpp
  PUBLIC calotype_base
  PRIVATE calotype_tfevents)
