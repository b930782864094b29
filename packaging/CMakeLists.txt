# All that is installed beside the programs. The Makefile's uninstall must know of each place.

# It runs the programs, which the sanitizers would slow.
if(NOT BRIM_SANITIZE)
  get_directory_property(targets DIRECTORY ../src BUILDSYSTEM_TARGETS)
  set(make_man ${PROJECT_SOURCE_DIR}/scripts/make-man)
  add_custom_command(OUTPUT man1/brim.1 COMMAND ${make_man} $<TARGET_FILE:brim-command> man1
                     DEPENDS ${targets} ${make_man} man/page.awk man/brim.roff VERBATIM)
  add_custom_target(man ALL DEPENDS man1/brim.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION share/man)
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md)
install(FILES ${pages} ../COPYING copyright DESTINATION share/doc/brim)
install(DIRECTORY ../docs DESTINATION share/doc/brim)
install(FILES slurm/brim_guard.lua DESTINATION share/brim)
install(DIRECTORY kubernetes DESTINATION share/brim)
install(FILES completion/brim.bash DESTINATION share/bash-completion/completions RENAME brim)
install(SCRIPT by-prefix.cmake)
