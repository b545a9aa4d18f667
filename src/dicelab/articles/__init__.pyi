from . import layout as layout
from . import reruns as reruns
from .figures import reported as reported
from .results import beside_published as beside_published
from .results import published as published
from .run import Run as Run

STUDIES: tuple[str, ...]
