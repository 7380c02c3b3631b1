# Lists the cuda* functions that OBJECT defines, in the forms that the shared library and the tool are built from.
# Usage: cmake -DNM=... -DOBJECT=... -DOUTPUT_DIR=... -P ListExports.cmake
execute_process(COMMAND ${NM} --portability --defined-only --extern-only ${OBJECT}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n(__)?cuda[A-Za-z0-9_]+ T" functions "\n${symbols}")
list(TRANSFORM functions REPLACE "\n(.*) T" "\\1")

# Writes `pattern` once for each function, with its name for \0. An unchanged file keeps its date.
function(write_list file head pattern tail)
  list(TRANSFORM functions REPLACE ".+" "${pattern}" OUTPUT_VARIABLE lines)
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT ${OUTPUT_DIR}/${file} CONTENT "${head}${lines}\n${tail}" @ONLY)
endfunction()

write_list(exports.inc "" "\"\\0\"," "")
write_list(renames.txt "" "\\0 hidden_\\0" "")
write_list(exports.c ""
  "__asm__(\".text\\\\n.globl \\0\\\\n.type \\0, @function\\\\n\\0: jmp hidden_\\0\\\\n.size \\0, . - \\0\")\;" "")
