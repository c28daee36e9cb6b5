"""Each option for recommendations on YARN and on Spark gives the bytes of the local engine."""

import random
from importlib.util import find_spec

import pytest

from support import launch, need, need_java

pytestmark = pytest.mark.cluster
RATED = "ratings.csv --source user --target film --weight stars"
UNSEEN_FILMS = f"pagerank {RATED} --bipartite --only film:[!0]* --unseen --top 3"
COMMANDS = {
    "groups": f"{UNSEEN_FILMS} --personalize-each users.txt --tolerance 1e-6 --reducers 3 --output-format csv",
    "groups, streamed": f"{UNSEEN_FILMS} --personalize-each users.txt --plan streamed --reducers 2",
    "one user, partitioned": f"{UNSEEN_FILMS} --personalize user.txt --plan partitioned --reducers 2 --iterations 3",
    "one user, lines": f"{UNSEEN_FILMS} --personalize user.txt --stages lines --iterations 3",
    "neighbours": f"square {RATED} --transpose a --normalize cosine --no-diagonal --min 0.05 --top 3 --reducers 4",
    "a walk": f"square {RATED} --normalize rows --power 3 --top 2 --reducers 2",
    "a power": f"square {RATED} --power 40 --output-format mtx",
}


@pytest.fixture
def folder(tmp_path):
    chance = random.Random(1)
    rated = {(chance.randrange(70), chance.randrange(50)): chance.randint(1, 10) for _ in range(600)}
    rows = (f"{user},{film},{stars}\n" for (user, film), stars in rated.items())
    (tmp_path / "ratings.csv").write_text("user,film,stars\n" + "".join(rows))
    (tmp_path / "users.txt").write_text("".join({f"user:{user}\n" for user, _ in rated}))
    (tmp_path / "user.txt").write_text("user:7\n")
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("engine", ["hadoop", "spark"])
def test_the_local_result(engine, name, folder, request, monkeypatch):
    # The last digits of a dense product of reals depend on BLAS's choice of code, and YARN's tasks lack this variable.
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    need_java()
    need(engine == "hadoop" or find_spec("pyspark"), "pyspark")
    env = request.getfixturevalue("hadoop").env if engine == "hadoop" else None
    local = launch(*COMMANDS[name].split(), cwd=folder).stdout
    assert local.count("\n") >= 3
    assert launch(*COMMANDS[name].split(), "--engine", engine, cwd=folder, env=env).stdout == local
