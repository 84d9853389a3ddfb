target_sources(axisfold PRIVATE kernels.cc)
