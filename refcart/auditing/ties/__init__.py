"""The *lawful* trees: all that CART allows when splits tie. They judge what is not seen."""
