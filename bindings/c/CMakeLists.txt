target_sources(axisfold PRIVATE c_api.cc)
target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE $<BUILD_INTERFACE:dlpack::dlpack>)

# The same library, without the demand for C++17.
add_library(axisfold_c INTERFACE)
add_library(axisfold::c ALIAS axisfold_c)
set_target_properties(axisfold_c PROPERTIES EXPORT_NAME c)
target_include_directories(axisfold_c INTERFACE
  $<BUILD_INTERFACE:$<TARGET_PROPERTY:axisfold,INTERFACE_INCLUDE_DIRECTORIES>>)
target_link_libraries(axisfold_c INTERFACE
  $<LINK_ONLY:axisfold> $<TARGET_NAME_IF_EXISTS:dlpack::dlpack>)
if(NOT BUILD_SHARED_LIBS)
  target_link_libraries(axisfold_c INTERFACE ${AXISFOLD_CXX_RUNTIME})
endif()
