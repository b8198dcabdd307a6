for part in lib/*.sh; do . "./$part"; done

failures=0
expect() {
  if [ "$2" = "$3" ]; then
    echo "ok    $1"
  else
    echo "FAIL  $1: expected $3, got $2"
    failures=$((failures + 1))
  fi
}

expect "a small order pays for shipping" "$(total 1000 2)" 2890
expect "a large order ships free" "$(total 1000 6)" 7200

exit $failures
