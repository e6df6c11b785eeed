"""`refcart.reference.fit`: it checks its arguments, calls the rules, and names the results."""
