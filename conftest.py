"""Keep tests, and the notebooks that nbval runs, out of the project's own folders."""

import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from jupyter_client.manager import KernelManager

pytest_plugins = ["phones"]
_scratch = tempfile.TemporaryDirectory(prefix="dicelab-tests-")
os.environ["TQDM_DISABLE"] = "1"  # on a slow machine, a bar could appear in any cell
# Kernels get a profile of their own, which collects garbage as seldom as the command's do.
os.environ["IPYTHONDIR"] = os.path.join(_scratch.name, "ipython")
_startup = Path(os.environ["IPYTHONDIR"], "profile_default", "startup")
_startup.mkdir(parents=True)
(_startup / "collect.py").write_text('__import__("gc").set_threshold(50_000)')
os.environ.pop("MPLBACKEND", None)  # any other backend drops a notebook's figures
# A shell's background job ignores Ctrl-C, and the tests of Ctrl-C would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Compiling would trip the deadline; fixed examples keep a pass or a failure repeatable.
settings.register_profile(
    "dicelab", deadline=None, derandomize=True, database=None, max_examples=60
)
settings.load_profile("dicelab")


def _start_on_socket_files(manager, start=KernelManager.start_kernel, **options):
    """Jupyter picks free TCP ports, and the kernel dies if another takes one before it is up."""
    manager.transport = "ipc"
    manager.ip = os.path.join(tempfile.mkdtemp(dir=_scratch.name), "kernel")
    start(manager, **options)


# nbval has no option for its kernels' transport, so it is set for every kernel that a test starts.
if os.name == "posix":
    KernelManager.start_kernel = _start_on_socket_files


def pytest_runtest_protocol(item):
    """A folder for each file, so that it does not matter which notebooks a worker gets."""
    os.environ["DICELAB_RUN_DIR"] = os.path.join(_scratch.name, item.path.stem)


@pytest.hookimpl(tryfirst=True)  # before -m has chosen
def pytest_collection_modifyitems(items):
    """nbval is quick on the articles' notebooks only. The longest files go first."""
    for item in items:
        if item.path.suffix == ".ipynb" and item.path.parent.name not in (
            "orchard",
            "shut_the_box",
        ):
            item.add_marker("slow")
    longest = ["test_guard", "when_to_stop", "test_thresholds", "speed", "test_run", "farkle"]
    items.sort(key=lambda i: longest.index(i.path.stem) if i.path.stem in longest else len(longest))


def pytest_unconfigure():
    _scratch.cleanup()
