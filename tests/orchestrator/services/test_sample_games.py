from orchestrator.scaffolding.new_game import write_game


def test_play_sample_games_uses_params_and_player(cli, tmp_path):
    arguments = ["test-game", write_game("bids", tmp_path), "-p", "cards=2", "--player"]
    output = cli(*arguments, "gambler").stdout
    assert "with the sample players (games: 3, replies: 12, legal: 12)" in output
    assert "matches golden.txt" in output

    (tmp_path / "broken.py").write_text(
        "from engines.bids.player import Bidder\n"
        "class Broken(Bidder):\n"
        "    def bid(self, request):\n"
        "        return 1 / 0\n"
    )
    assert "ZeroDivisionError" in cli(*arguments, tmp_path / "broken.py", status=1).stdout
