calotype_library(run
  SOURCES checkpoint_index.cpp checkpoint_marks.cpp control.cpp events.cpp launch_record.cpp liveness.cpp
          mirror_link.cpp preview_index.cpp progress_bar.cpp reporter.cpp run_folder.cpp run_origin.cpp slurm_job.cpp
          status.cpp stop_signals.cpp tensorboard_log.cpp
  PUBLIC calotype_base
  PRIVATE calotype_tfevents)
calotype_library(loss_ledger SOURCES caption_check.cpp loss_ledger.cpp PUBLIC calotype_run)
