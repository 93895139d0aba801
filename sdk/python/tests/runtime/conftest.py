from contextlib import ExitStack

import pytest

from .harness import Agent, Process, new_id
from .service import Service
from .sink import Sink


@pytest.fixture(scope="session")
def sink():
    """For the shared agents. Each test looks at a trace of its own."""
    with Sink() as shared:
        yield shared


@pytest.fixture
def own_sink():
    with Sink() as own:
        yield own


@pytest.fixture(scope="session")
def service():
    with Service() as shared:
        yield shared


@pytest.fixture
def trace():
    return new_id()


@pytest.fixture
def gate(tmp_path):
    """A file that an agent waits for."""
    path = tmp_path / "gate"
    yield path
    path.touch()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def launch(cleanup):
    return lambda *args, **kwargs: cleanup(Process(*args, **kwargs))


@pytest.fixture(scope="session")
def fleet(sink):
    """Starts each kind of agent when it is first asked for."""
    flags = ["--capture-route", "/captured/:id", "--break-deadlocks", "--max-depth", "3"]
    kinds = {
        "0.3": {"line": "0.3", "flags": flags},
        "1": {"flags": flags},
        "traced": {"env": {"HOST_TRACING": "always_on"}},
        "unsampled": {"env": {"HOST_TRACING": "always_off"}},
    }
    agents = {}
    with ExitStack() as stack:

        def get(kind):
            if kind not in agents:
                agents[kind] = stack.enter_context(Agent(sink, f"agent {kind}", **kinds[kind]))
            agent = agents[kind].ready()
            sink.heartbeat(lambda beat: beat["a2ascope.hosted"] == [agent.name])
            return agent

        yield get


@pytest.fixture(params=["0.3", "1"])
def agent(request, fleet):
    """On each line of a2a-sdk."""
    return fleet(request.param)


@pytest.fixture
def modern(fleet):
    return fleet("1")
