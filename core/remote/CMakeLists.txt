calotype_library(remote
  SOURCES agent.cpp channel.cpp follow.cpp host_config.cpp hosts.cpp install.cpp machine_report.cpp mirror.cpp
          remote_launch.cpp session.cpp ssh.cpp
  PUBLIC calotype_checkpoints calotype_config calotype_launch calotype_run)
