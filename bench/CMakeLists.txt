add_custom_target(bench-programs)

function(bench_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${ARGN})
  add_dependencies(bench-programs ${name})
endfunction()

bench_program(work work.c m pthread)
bench_program(bench-tail "tail.c;plain_sampler.c" risk formats host ${gsl_library})
bench_program(bench-cps cps.c runtime)
bench_program(bench-trainer trainer.c usage PkgConfig::openblas)
bench_program(bench-fleet "fleet.c;plain_sampler.c" sched PkgConfig::openblas)
bench_program(tanno-task tanno_task.c m)
