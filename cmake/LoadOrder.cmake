# Arrow loads over a hundred libraries, and most of a process's start goes to the loader, which
# looks for each of their symbols in one library after another. Naming first those that define the
# most shortens every search. All are loaded anyway, so one that Arrow does not bring is left out.
function(sandur_load_first target)
  get_target_property(arrow Arrow::arrow_shared LOCATION)
  get_filename_component(folder ${arrow} DIRECTORY)
  target_link_libraries(${target} PRIVATE stdc++)
  foreach(name protobuf arrow orc aws-cpp-sdk-core aws-cpp-sdk-s3 google_cloud_cpp_storage crypto
      aws-c-common arrow_compute google_cloud_cpp_common parquet xml2 thrift opentelemetry_proto
      icuuc aws-crt-cpp google_cloud_cpp_rest_internal krb5 azure-storage-blobs
      opentelemetry_metrics)
    file(GLOB files ${folder}/lib${name}.so*)
    if(files)
      list(GET files 0 file)
      target_link_libraries(${target} PRIVATE ${file})
    endif()
  endforeach()
endfunction()
