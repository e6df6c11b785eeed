"""The search for the best split under the second-order criterion, on a library's bins."""
