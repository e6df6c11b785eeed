"""Pasted listings of rpart and scikit-learn, judged at their printed precision."""
