target_sources(axisfold PRIVATE
  census.cc
  pair_errors.cc
  row_scores.cc)
axisfold_sources_in_unit(axisfold inspect
  class_agreement.cc
  comparison.cc
  error_rank.cc
  histogram.cc
  huge_values.cc
  ordered_reader.cc
  pair_reader.cc
  shapes.cc
  summary.cc
  tile_walk.cc
  verdict.cc)
