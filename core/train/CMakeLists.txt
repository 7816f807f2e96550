# What a family needs. It links no media library, so that tests of it can be carried to a machine without them.
calotype_library(learning TENSORS
  SOURCES adamw.cpp came.cpp compute.cpp container.cpp latent_method.cpp learner.cpp lora_export.cpp method.cpp
          model.cpp model_source.cpp moments.cpp moving_average.cpp optimizer.cpp pipeline_folder.cpp
          prefixed_weights.cpp schedule.cpp sharding.cpp state_files.cpp t5_prompts.cpp teacher_features.cpp
          resident_encoders.cpp text_states.cpp
  PUBLIC calotype_config calotype_encoders calotype_parallel calotype_text)
calotype_library(train TENSORS
  SOURCES caption_checker.cpp crew.cpp estimates.cpp job.cpp loss_recorder.cpp preview_edit.cpp preview_plan.cpp
          previews.cpp resumption.cpp starting_weights.cpp steering.cpp trainer.cpp trajectory.cpp validation.cpp
  PUBLIC calotype_data calotype_learning calotype_loss_ledger)
