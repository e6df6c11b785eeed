"""Views of finished results."""
