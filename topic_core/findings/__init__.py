"""What a result of either model says of each topic: size, warnings and best documents. No JAX."""
