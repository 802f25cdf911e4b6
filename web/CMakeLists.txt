# Builds the WebAssembly module into site/package, and copies the npm package's and the demo page's
# static files into site/. The TypeScript is not compiled here: scripts/web does that.

set(site "${PROJECT_BINARY_DIR}/site")
add_executable(wasm binding.cc operations.cc results.cc)
target_link_libraries(wasm PRIVATE argpeak_internal)
set(module_options --no-entry -fwasm-exceptions -sMODULARIZE -sEXPORT_ES6
  -sENVIRONMENT=web,worker -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sWASM_BIGINT
  -sMIN_WEBGL_VERSION=2 -sMAX_WEBGL_VERSION=2)
# instantiateWasm is the only setting that the generated JavaScript accepts. package/load.ts fetches
# and compiles argpeak.wasm itself, and passes the instance in through that hook.
target_link_options(wasm PRIVATE ${module_options} -sEXPORTED_FUNCTIONS=_malloc,_free
  -sEXPORTED_RUNTIME_METHODS=UTF8ToString -sINCOMING_MODULE_JS_API=instantiateWasm
  $<$<CONFIG:Release>:-O2>)
set_target_properties(wasm PROPERTIES OUTPUT_NAME argpeak RUNTIME_OUTPUT_DIRECTORY "${site}/package")

add_executable(own_context EXCLUDE_FROM_ALL ../tests/web/own_context.cc)
target_link_libraries(own_context PRIVATE argpeak_internal)
target_link_options(own_context PRIVATE ${module_options} -sSINGLE_FILE -O1)
set_target_properties(own_context PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

configure_file(package/package.json "${site}/package/package.json" @ONLY)
configure_file(../docs/web.md "${site}/package/README.md" COPYONLY)
configure_file(../LICENSE "${site}/package/LICENSE" COPYONLY)
configure_file(../NOTICE "${site}/package/NOTICE" COPYONLY)
# The benchmark's .js files under site/ also run in Node, which treats them as ES modules only if a
# package.json above them has "type": "module".
file(CONFIGURE OUTPUT "${site}/package.json" CONTENT "{ \"type\": \"module\" }\n")
configure_file(page/index.html "${site}/index.html" COPYONLY)
configure_file(page/style.css "${site}/page/style.css" COPYONLY)
