from tests.jobs.conftest import sakura, write

__all__ = ["sakura", "write"]
