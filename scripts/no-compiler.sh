#!/bin/sh
# Stands in for another system's C compiler, archiver and resource compiler in `cargo xtask cross`.
# A type check links nothing, so an empty file will do for each output.
previous=
for word; do
  case "$previous:$word" in
    *:-Fo* | *:-out:*) output=${word#-Fo} && : >>"${output#-out:}" ;;
    -o:* | *:*.a) : >>"$word" ;;
    *:-V) echo "GNU windres" ;;
  esac
  previous=$word
done
