target_sources(axisfold PRIVATE
  census.cc
  comparison.cc
  histogram.cc
  pair_errors.cc
  summary.cc
  tile_walk.cc)
