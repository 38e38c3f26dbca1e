"""How long `tictactoe` takes to evolve a network that loses no game, on untuned seeds."""

import statistics

from games.players import load_player
from tests.support.evolving import run_evolve_command
from tests.support.tictactoe import count_winners

SEEDS = range(2001, 2021)
MAX_SECONDS = 30


def test_every_seed_solves_within_max_seconds(tmp_path):
    rows, loss_count = [], 0
    for seed in SEEDS:
        path = tmp_path / f"{seed}.json"
        result = run_evolve_command(tmp_path, "tictactoe", "--seed", seed, "--save", path)
        player = load_player(path)
        loss_count += count_winners(player.move, "X")["O"] + count_winners(player.move, "O")["X"]
        size = {"neurons": player.network.hidden_count, "links": player.network.link_count}
        rows.append(result | size)

    solved_count = sum(row["solved"] for row in rows)
    print(f"\n{solved_count} of {len(rows)} seeds solved, {loss_count} games lost")
    for name in ("seconds", "generations", "neurons", "links"):
        values = [row[name] for row in rows]
        print(f"{name}: median {statistics.median(values):.4g}, max {max(values):.4g}")
    assert loss_count == 0
    assert max(row["seconds"] for row in rows) <= MAX_SECONDS
