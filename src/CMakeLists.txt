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
brim_folder(formats model)
brim_folder(usage model)
brim_folder(runtime model)
brim_folder(sched usage risk)
brim_folder(host usage)
brim_folder(store model PkgConfig::sqlite)
brim_folder(net model)
brim_folder(report model PkgConfig::jansson PkgConfig::smartcols)
brim_folder(learn store)
