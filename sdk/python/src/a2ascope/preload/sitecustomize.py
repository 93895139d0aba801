"""What `a2ascope-run` puts on PYTHONPATH, alone in its folder. Any version of Python may come to read it."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def _install():  # type: () -> None
    from importlib.util import module_from_spec, spec_from_file_location

    # By its path, since the command may run in another environment, which should see nothing else of the SDK's.
    if "a2ascope" not in sys.modules:
        spec = spec_from_file_location("a2ascope", os.path.join(os.path.dirname(_FOLDER), "__init__.py"))
        if spec and spec.loader:
            package = sys.modules["a2ascope"] = module_from_spec(spec)
            spec.loader.exec_module(package)
    from a2ascope.hooks.install import install_hooks

    install_hooks()


def _run_the_hidden_one():  # type: () -> None
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
try:
    if sys.hexversion >= 0x030A0000:
        _install()
    else:
        sys.stderr.write("a2ascope: " + sys.executable + " is older than Python 3.10, so it is not recorded.\n")
finally:
    # Another sitecustomize may run this file, and then sees to that itself.
    if __name__ == "sitecustomize":
        _run_the_hidden_one()
