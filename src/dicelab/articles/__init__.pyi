from . import layout as layout
from . import reruns as reruns
from .figures import reported as reported
from .replication import Run as Run
from .results import beside_published as beside_published
from .results import published as published

STUDIES: tuple[str, ...]
