import pytest
import torch
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Each test worker has one core. Threads that wait for a busy one make small models many times slower."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
