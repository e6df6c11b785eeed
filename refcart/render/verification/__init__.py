"""The views of a verification: terminal, JUnit XML and HTML."""
