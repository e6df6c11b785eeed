"""A document as blocks of text, formulas, tables and trees, and a writer for each format."""
