"""The command line.

`refcart NAME` runs the function `command` of `refcart/cli/NAME.py`, and no other command's module
is imported. `command` is an ordinary Typer function, and:

- its docstring is its help, in Markdown, and ends with an example;
- a parameter whose type is an `OptionGroup` (see options.py) stands for all that group's options;
- it returns its exit status: 0 or None if it passed, 1 if it found something. If it cannot do the
  job it raises a `RefcartError`, which becomes a message and status 2;
- it prints through output.py.

A new command also needs a line in `app.COMMANDS`.
"""

from refcart.cli.app import main

__all__ = ["main"]
