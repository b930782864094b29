# Installs the files whose text or place depends on the prefix, which is known only when installing.

get_filename_component(CMAKE_INSTALL_PREFIX "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)

function(place source destination)
  set(path "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${destination}")
  message(STATUS "Installing: ${path}")
  configure_file("${CMAKE_CURRENT_LIST_DIR}/${source}" "${path}" @ONLY NO_SOURCE_PERMISSIONS)
endfunction()

# systemd looks in ~/.local/share and not in ~/.local/lib. Debian's zsh has its own folder in /usr.
set(user_units share/systemd/user)
set(zsh_functions share/zsh/site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  set(user_units lib/systemd/user)
  set(zsh_functions share/zsh/vendor-completions)
endif()

place(completion/brim.zsh ${zsh_functions}/_brim)
place(systemd/user/brim.service.in ${user_units}/brim.service)
foreach(unit brim-slurm brim-agent brim-dashboard)
  place(systemd/system/${unit}.service.in lib/systemd/system/${unit}.service)
endforeach()
