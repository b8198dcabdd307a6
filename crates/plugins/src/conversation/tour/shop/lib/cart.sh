tax_percent=20

# total PRICE COUNT
total() {
  subtotal=$(($1 * $2))
  taxed=$((subtotal * (100 + tax_percent) / 100))
  echo $((taxed + $(shipping "$subtotal")))
}
