add_compile_options(-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
                    -Wformat=2 -Wvla)

# One static library a folder, named after it. A file named *main.c is a program's entry and stays out.
function(brim_folder path)
  get_filename_component(name ${path} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.c)
  list(FILTER sources EXCLUDE REGEX "main\\.c$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

brim_folder(base PkgConfig::glib m)

brim_folder(core/risk base ${gsl_library})
brim_folder(core/energy base ${gsl_library})
brim_folder(core/cpu base ${gsl_library})
brim_folder(core/memory base)
brim_folder(core/runtime base ${gsl_library})
brim_folder(core/sched cpu memory runtime risk energy)
brim_folder(core/published sched)
# These let the models' loops vectorise, and keep NAN and infinity as they are.
foreach(folder runtime cpu memory risk published)
  target_compile_options(${folder} PRIVATE -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math)
endforeach()
foreach(folder cpu risk published)
  target_compile_options(${folder} PRIVATE -ffp-contract=fast)
endforeach()

brim_folder(io/formats cpu energy PkgConfig::zlib PkgConfig::yajl PkgConfig::yaml ${csv_library})
brim_folder(io/host cpu PkgConfig::systemd)
brim_folder(io/store base PkgConfig::sqlite)
brim_folder(io/net base PkgConfig::microhttpd PkgConfig::curl PkgConfig::munge)
brim_folder(io/report base PkgConfig::jansson PkgConfig::smartcols)
file(GLOB web CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_source_files_properties(io/report/web.c PROPERTIES OBJECT_DEPENDS "${web};${chart_library}"
  COMPILE_DEFINITIONS "WEB_FOLDER=\"${PROJECT_SOURCE_DIR}/web\";CHART_LIBRARY=\"${chart_library}\"")

brim_folder(drivers/learn store host published formats)
brim_folder(drivers/replay learn)
brim_folder(drivers/watch learn)
brim_folder(drivers/slurm learn net report)
brim_folder(drivers/kube replay net report)
brim_folder(drivers/nodes host net formats)
brim_folder(drivers/queue watch net)
brim_folder(drivers/api queue net report)

# Their assertions would put the checkout's path into the programs, and so into `make image`.
foreach(folder formats queue)
  target_compile_options(${folder} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endforeach()

brim_folder(apps/daemon api)
brim_folder(apps/cli replay slurm kube nodes)

# The build tree is laid out as an installed one, since the programs find each other by place.
function(brim_program target name folder)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

brim_program(brim-command brim bin apps/cli/main.c)
target_link_libraries(brim-command cli)
file(CREATE_LINK bin/brim ${PROJECT_BINARY_DIR}/brim SYMBOLIC)

brim_program(brim-exec brim-exec bin apps/cli/exec_main.c)
target_link_libraries(brim-exec cli)

foreach(helper history study top slurm kube snakemake)
  brim_program(brim-${helper} brim-${helper} libexec/brim apps/cli/${helper}_main.c)
  target_link_libraries(brim-${helper} cli)
endforeach()

target_link_libraries(brim-top PkgConfig::ncurses)
# Only what trains has OpenBLAS, which would double the time that the others take to start.
target_link_libraries(brim-study PkgConfig::openblas)
target_include_directories(cpu SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})

brim_program(brimd brimd libexec/brim apps/daemon/main.c)
target_link_libraries(brimd daemon)
brim_program(brimd-http brimd-http libexec/brim apps/daemon/http_main.c)
target_link_libraries(brimd-http daemon PkgConfig::openblas)
foreach(helper broker worker)
  brim_program(brim-${helper} brim-${helper} libexec/brim apps/daemon/${helper}_main.c)
  target_link_libraries(brim-${helper} nodes)
endforeach()
brim_program(brim-scope brim-scope libexec/brim apps/daemon/scope_main.c)
target_link_libraries(brim-scope host formats)

set(sources supervisor_main file clock process command_start handover priority pump job_output revival)
list(TRANSFORM sources REPLACE ".+" "io/host/\\0.c")
brim_program(brim-supervisor brim-supervisor libexec/brim ${sources})
target_include_directories(brim-supervisor PRIVATE .)
# It forks twice for every job, and each shared library would make that slower.
if(NOT BRIM_SANITIZE)
  target_compile_options(brim-supervisor PRIVATE -fPIE)
  target_link_options(brim-supervisor PRIVATE -static-pie)
endif()

# These two are part of other people's programs, which have no sanitizers.
brim_program(brim-sub-make make libexec/brim io/host/sub_make_main.c)
add_library(brim-preload MODULE io/host/preload_main.c io/host/light_command.c)
set_target_properties(brim-preload PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/brim)
install(TARGETS brim-preload DESTINATION libexec/brim)
foreach(target brim-sub-make brim-preload)
  target_include_directories(${target} PRIVATE .)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
