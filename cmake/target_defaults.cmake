# Compiler settings, applied per target so that none reaches a host project.

# What a host that links with a C compiler must add for the static library.
set(AXISFOLD_CXX_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM AXISFOLD_CXX_RUNTIME ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})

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
    VISIBILITY_INLINES_HIDDEN ON
    DEFINE_SYMBOL ""  # Static and shared builds compile alike.
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS AND NOT APPLE)
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
    target_link_options(${target} PRIVATE
      LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
  endif()
  # Our copy of Eigen must share no symbol with the host's.
  target_compile_definitions(${target} PRIVATE Eigen=AxisfoldEigen)
  # Results must not depend on the host's flags, nor on which loops the compiler
  # fuses. Ignoring errno and traps changes no value, and lets loops vectorise.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fexceptions>
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
    # Reading two fields as one vector stalls if they were just written apart,
    # which cost a small call a fifth of its time. Loops still vectorise.
    -fno-tree-slp-vectorize
    # `&` between bools is meant: it has no branch, so its loop vectorises.
    $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-bitwise-instead-of-logical>
    # Our frames are larger than a guard page, and must not step over it.
    -fstack-clash-protection
    # The kernels are unrolled by hand, and need only these parts of g++'s -O3.
    # The rest would add a third to their build time and size. Clang's -O2 has
    # these parts already.
    $<$<NOT:$<CONFIG:Debug>>:-O2>
    "$<$<CXX_COMPILER_ID:GNU>:-ftree-loop-vectorize;-fvect-cost-model=dynamic;-funswitch-loops>"
    # Nor do they gain from copies of functions and branches.
    "$<$<CXX_COMPILER_ID:GNU>:-fno-ipa-cp;-fno-ipa-sra;-fno-thread-jumps>")
endfunction()

# Adds sources that compile as one unit, since small files spend most of their
# time on the same headers. -DCMAKE_UNITY_BUILD=OFF compiles each alone.
function(axisfold_sources_in_unit target unit)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target}
    PROPERTIES UNITY_GROUP ${unit})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
endfunction()
