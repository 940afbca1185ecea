# The ROS wheels export an include folder that they do not ship, which CMake refuses.
function(clear_missing_includes)
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    if(target MATCHES "__rosidl_generator_py$")
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL clear_missing_includes)

# So that the same C++ headers are not read for each message. The other targets' names would clash.
function(compile_type_supports_whole)
  foreach(support cpp fastrtps_c fastrtps_cpp)
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${support}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endfunction()
cmake_language(DEFER CALL compile_type_supports_whole)
