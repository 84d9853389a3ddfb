# Compiler settings, applied per target so that none reaches a host project.

# For every target of ours.
function(axisfold_target_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE EIGEN_MPL2_ONLY)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra $<$<BOOL:${AXISFOLD_WERROR}>:-Werror>)
endfunction()

# For code that is linked into a host.
function(axisfold_library_defaults target)
  axisfold_target_defaults(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  # Our copy of Eigen must share no symbol with the host's.
  target_compile_definitions(${target} PRIVATE Eigen=AxisfoldEigen)
  # Results must not depend on the host's flags, nor on which loops the compiler
  # fuses. Ignoring errno and traps changes no value, and lets loops vectorise.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fexceptions>
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
    $<$<NOT:$<CONFIG:Debug>>:-O3>)
endfunction()
