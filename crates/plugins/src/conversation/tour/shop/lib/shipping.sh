limit=5000
fee=490

# shipping SUBTOTAL
shipping() {
  echo $(($1 >= limit ? 0 : fee))
}
