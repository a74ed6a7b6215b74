# Bundles the web interface with npm's esbuild, and embeds the result as skewscope_web.
find_program(NPM npm REQUIRED)
find_program(NODE NAMES node nodejs REQUIRED)

# npm_packages(VARIABLE): installs this folder's locked packages, and names the file to depend on.
function(npm_packages variable)
  set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
  add_custom_command(OUTPUT ${installed} COMMAND ${NPM} ci --loglevel=error DEPENDS package-lock.json
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  set(${variable} ${installed} PARENT_SCOPE)
endfunction()

npm_packages(packages)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(bundle index.html sign_in.html app.js app.css icon.svg report.html)
list(TRANSFORM bundle PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(OUTPUT ${bundle} COMMAND ${NODE} bundle.js ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS ${packages} ${sources} bundle.js tsconfig.json
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMENT "Bundling the web interface" VERBATIM)

add_library(skewscope_web STATIC ${bundle})
embed_files(skewscope_web web_files ${bundle})
