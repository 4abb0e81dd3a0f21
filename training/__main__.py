"""What `slidemill train` runs."""

import sys

try:
    from train import main
except ModuleNotFoundError as error:
    print(f"{sys.executable} lacks {error.name}; pip install 'slidemill[train]'", file=sys.stderr)
    sys.exit(2)
main()
