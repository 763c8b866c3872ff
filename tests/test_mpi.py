"""Training on several ranks."""

import re
from pathlib import Path

import pytest
from arrax import npx
from arrax.gluon.data import ShardedSampler
from harness.ranks import launch, needs_mpi

TESTS = Path(__file__).parent
EXAMPLES = TESTS.parent / "examples"

# The example, in which rank 1 is killed on its way into a step of the second epoch.
KILLED = f"""
import os, signal, sys
sys.path.insert(0, {str(EXAMPLES)!r})
import data_parallel
from arrax.gluon import Trainer

def step(trainer, size, step=Trainer.step):
    if trainer.optimizer.num_update == 20 and data_parallel.WORLD.rank == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    step(trainer, size)

Trainer.step = step
data_parallel.main()
"""

LEAVING = """
import sys
from arrax import gluon
from mpi4py import MPI

trainer = gluon.Trainer([], "sgd", kvstore="mpi")
if MPI.COMM_WORLD.rank == 1:
    {rank_1}
{others}
"""


def assert_failed(done, message):
    output = done.stdout + done.stderr
    assert done.returncode != 0 and message in output and "timed out" not in output.lower(), output


@needs_mpi
@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_train_as_one_process(ranks, is_full):
    if ranks > 2 and not is_full:
        pytest.skip("ranks spin while they wait, so they need a core each")
    done = launch(ranks, TESTS / "on_ranks.py")
    assert done.returncode == 0 and "cases passed" in done.stdout, done.stderr[-4000:]


@needs_mpi
def test_a_killed_job_fails_and_resumes_to_the_same_weights(tmp_path):
    def run(folder, *program):
        options = "--data", EXAMPLES / "data", "--epochs", 3, "--checkpoints", tmp_path / folder
        return launch(2, *program, *options)

    whole = run("whole", EXAMPLES / "data_parallel.py")
    assert whole.returncode == 0, whole.stderr
    assert float(re.search(r"Test accuracy: ([\d.]+)%", whole.stdout)[1]) >= 70

    killed = run("broken", "-c", KILLED)
    assert_failed(killed, "Killed (signal 9)")
    assert len([*tmp_path.glob("broken/*.states")]) == 1
    resumed = run("broken", EXAMPLES / "data_parallel.py")
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stdout.splitlines() == whole.stdout.splitlines()[1:]
    ours, theirs = (npx.load(max(tmp_path.glob(f"{run}/*.params"))) for run in ("broken", "whole"))
    assert all(ours[name].tobytes() == theirs[name].tobytes() for name in theirs)


@needs_mpi
@pytest.mark.parametrize(
    ("rank_1", "others", "message"),
    [
        ("raise KeyError('lost')", "MPI.COMM_WORLD.Barrier()", "KeyError: 'lost'"),
        ("sys.exit(0)", "trainer.step(1)", "1 of 2 ranks have exited"),
    ],
    ids=["exception", "exit"],
)
def test_a_rank_that_leaves_ends_the_job_with_an_error(rank_1, others, message):
    assert_failed(launch(2, "-c", LEAVING.format(rank_1=rank_1, others=others)), message)


@needs_mpi
def test_the_program_in_the_manual_runs_on_two_ranks():
    blocks = re.findall(
        r"```python\n(.*?)```", (TESTS.parent / "docs/scaling.md").read_text("utf-8"), re.S
    )
    [program] = [block for block in blocks if 'kvstore="mpi"' in block]
    done = launch(2, "-m", "mpi4py", "-c", program)
    assert done.returncode == 0, done.stderr


def shards(count, *arguments, **options):
    return [ShardedSampler(*arguments, **options, num_shards=count, index=n) for n in range(count)]


def joined(samplers):
    """One epoch. Every rank must have every batch, and something in each."""
    lengths = [len(sampler) for sampler in samplers]
    batches = list(zip(*samplers, strict=True))
    assert lengths == [len(batches)] * len(samplers)
    assert all(0 < len(min(b, key=len)) >= len(max(b, key=len)) - 1 for b in batches)
    return [sorted(index for share in batch for index in share) for batch in batches]


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("shuffle", [False, True])
def test_shards_cover_an_epoch_once(count, shuffle):
    for length in range(count, 24):
        batches = joined(shards(count, length, 7, shuffle))
        assert sorted(index for batch in batches for index in batch) == list(range(length))
        assert {len(batch) for batch in batches[:-1]} <= {7} and len(batches[-1]) < 7 + count


def test_batches_depend_on_the_seed_and_the_epoch_but_not_on_the_ranks():
    one, three = shards(1, 20, 8, True), shards(3, 20, 8, True)
    first, second = joined(one), joined(one)
    assert [joined(three), joined(three)] == [first, second]
    assert second != first != joined(shards(1, 20, 8, True, seed=1))


def test_a_sampler_resumes_at_any_step():
    [whole] = shards(1, 20, 8, True)
    batches = [batch for _ in range(4) for batch in whole]
    for step in range(7):
        whole.seek(step)
        rest = len(whole)
        assert [*whole, *whole] == batches[step : step + rest + 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 8, False, 0, 4, 0), "`length` must be at least 4"),
        ((8, 3, False, 0, 4, 0), "`batch_size` must be at least 4"),
        ((8, 8, False, 0, 4, 4), "no shard 4 among 4"),
        ((8, 8, False, 0, 4), "no shard None"),
    ],
)
def test_a_rank_is_never_left_without_samples(arguments, message):
    with pytest.raises(ValueError, match=message):
        ShardedSampler(*arguments)
