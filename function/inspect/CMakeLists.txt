target_sources(axisfold PRIVATE
  census.cc
  class_agreement.cc
  comparison.cc
  error_rank.cc
  histogram.cc
  huge_values.cc
  ordered_reader.cc
  pair_errors.cc
  pair_reader.cc
  row_scores.cc
  shapes.cc
  summary.cc
  tile_walk.cc
  verdict.cc)
