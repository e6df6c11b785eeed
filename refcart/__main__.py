"""`python -m refcart`"""

from refcart.cli import main

raise SystemExit(main())
