add_compile_options(-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
                    -Wformat=2 -Wvla)

# One static library a folder. A file named *main.c is a program's entry and stays out of it.
function(brim_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "main\\.c$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

brim_folder(model PkgConfig::glib m)
brim_folder(risk model ${gsl_library})
brim_folder(energy model ${gsl_library})
brim_folder(formats usage energy PkgConfig::zlib PkgConfig::yajl ${csv_library})
brim_folder(usage model ${gsl_library})
brim_folder(runtime model ${gsl_library})
brim_folder(sched usage risk energy)
brim_folder(host usage)
brim_folder(store model PkgConfig::sqlite)
brim_folder(net model PkgConfig::microhttpd PkgConfig::curl PkgConfig::munge)
brim_folder(report model PkgConfig::jansson PkgConfig::smartcols)
file(GLOB web CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_source_files_properties(report/web.c PROPERTIES OBJECT_DEPENDS "${web};${chart_library}"
  COMPILE_DEFINITIONS "WEB_FOLDER=\"${PROJECT_SOURCE_DIR}/web\";CHART_LIBRARY=\"${chart_library}\"")
brim_folder(learn store host runtime formats)
brim_folder(replay learn sched)
brim_folder(watch learn sched)
brim_folder(slurm learn sched net report)
brim_folder(queue watch)
brim_folder(api queue net report)
brim_folder(daemon api)
brim_folder(cli replay slurm)
# These let the models' loops vectorise, and keep NAN and infinity as they are.
foreach(folder runtime usage risk)
  target_compile_options(${folder} PRIVATE -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math)
endforeach()
foreach(folder usage risk)
  target_compile_options(${folder} PRIVATE -ffp-contract=fast)
endforeach()

# The build tree is laid out as an installed one, since the programs find each other by place.
function(brim_program target name folder)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

brim_program(brim-command brim bin cli/main.c)
target_link_libraries(brim-command cli)
file(CREATE_LINK bin/brim ${PROJECT_BINARY_DIR}/brim SYMBOLIC)

foreach(helper history study top slurm)
  brim_program(brim-${helper} brim-${helper} libexec/brim cli/${helper}_main.c)
  target_link_libraries(brim-${helper} cli)
endforeach()

target_link_libraries(brim-top PkgConfig::ncurses)
# Only what trains has OpenBLAS, which would double the time that the others take to start.
target_link_libraries(brim-study PkgConfig::openblas)
target_include_directories(usage SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})

brim_program(brimd brimd libexec/brim daemon/main.c)
target_link_libraries(brimd daemon)
brim_program(brimd-http brimd-http libexec/brim daemon/http_main.c)
target_link_libraries(brimd-http daemon PkgConfig::openblas)

brim_program(brim-supervisor brim-supervisor libexec/brim host/supervisor_main.c host/file.c
             host/clock.c host/process.c host/command_start.c host/handover.c host/priority.c
             host/pump.c host/job_output.c host/revival.c)
target_include_directories(brim-supervisor PRIVATE .)
# It forks twice for every job, and each shared library would make that slower.
if(NOT BRIM_SANITIZE)
  target_compile_options(brim-supervisor PRIVATE -fPIE)
  target_link_options(brim-supervisor PRIVATE -static-pie)
endif()
