add_custom_target(test-programs)
add_dependencies(test-programs work bench-tail bench-simulated bench-scaling)

# The simulated machine. Its objects come first in a link, and so stand in for the functions of the
# same names in src/io/host and GLib.
file(GLOB sources CONFIGURE_DEPENDS sim/*.c)
list(FILTER sources EXCLUDE REGEX "/test_[^/]+$")
add_library(sim OBJECT ${sources})
target_include_directories(sim PUBLIC .)
target_link_libraries(sim PUBLIC queue replay)
# Scenarios leave out the members that are 0.
target_compile_options(sim PUBLIC -Wno-missing-field-initializers)
target_link_options(sim INTERFACE -Wl,--allow-multiple-definition)

# tests/FOLDER/test_NAME.c is a program that tests the folder of that name in src.
file(GLOB sources CONFIGURE_DEPENDS */test_*.c)
foreach(source ${sources})
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.c$" "\\1;\\2" parts ${source})
  list(GET parts 0 folder)
  list(JOIN parts "-" name)
  add_executable(test-${name} ${source})
  target_include_directories(test-${name} PRIVATE .)
  target_compile_definitions(test-${name} PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
  target_link_libraries(test-${name} ${folder} published PkgConfig::openblas)
  add_dependencies(test-programs test-${name})
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 400 ENVIRONMENT G_SLICE=always-malloc)
endforeach()

# Its mock runs openssl.
target_link_libraries(test-net-fetch host)

# For tests/kube/client.bats.
add_executable(kube-follow kube/follow.c)
target_link_libraries(kube-follow kube)
add_dependencies(test-programs kube-follow)

# Those that watch the load or count processes need the machine to themselves.
set(any_load advise batches builds exec faults idioms kills logs output project run sizing templates
             traces upgrade waste)
file(GLOB scripts CONFIGURE_DEPENDS e2e/*.bats)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e-${name} COMMAND bats --print-output-on-failure ${script})
  set_tests_properties(e2e-${name} PROPERTIES TIMEOUT 400 ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
  if(NOT name IN_LIST any_load)
    set_tests_properties(e2e-${name} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()
# The longest go first, so that none is left to run alone at the end.
set_tests_properties(e2e-faults e2e-traces e2e-builds sim-mixes PROPERTIES COST 100)
# KILLS can make it long, and it sets a limit of its own.
set_tests_properties(e2e-kills PROPERTIES TIMEOUT 0)

# tests/fuzz/NAME.c is a libFuzzer target that starts from tests/samples/NAME.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} api PkgConfig::openblas)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()
