from . import layout as layout
from . import reruns as reruns
from . import verify as verify
from .figures import first_rolls as first_rolls
from .figures import reported as reported
from .replication import Run as Run
from .results import beside_published as beside_published
from .results import published as published

STUDIES: tuple[str, ...]
