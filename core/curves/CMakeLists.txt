calotype_library(curves
  SOURCES config_diff.cpp curve.cpp curves_csv.cpp event_batch.cpp history_reader.cpp loss_bins.cpp run_event.cpp
          run_history.cpp step_scanner.cpp
  PUBLIC calotype_run
  PRIVATE calotype_config Threads::Threads)
# It goes through millions of steps, which is too slow unoptimised, even for a developer. Without the second
# flag, position-independent code inlines no function that another file could see.
target_compile_options(calotype_curves PRIVATE -O2 -fno-semantic-interposition)
