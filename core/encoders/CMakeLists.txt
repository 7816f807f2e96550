calotype_library(encoders TENSORS
  SOURCES autoencoder.cpp byte_encoder.cpp causal_autoencoder.cpp dc_ae.cpp dc_ae_blocks.cpp dc_ae_config.cpp
          dinov2.cpp feature_cache.cpp flux2_autoencoder.cpp gemma2.cpp grn_tokenizer.cpp hbq.cpp kl_blocks.cpp
          lpips.cpp opening.cpp pixel_autoencoder.cpp published_autoencoder.cpp qwen3.cpp radio.cpp t5.cpp
          t5_files.cpp text_decoder.cpp tiling.cpp vision_teacher.cpp vit.cpp wan_ae_blocks.cpp wan_ae_config.cpp
          wan_ae_files.cpp wan_ae_network.cpp wan_autoencoder.cpp
  PUBLIC calotype_hub calotype_nn
  PRIVATE calotype_run)
