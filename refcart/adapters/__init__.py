"""Stand-alone scripts that speak the adapter protocol; they import nothing of refcart."""
