"""How the pages that students see name the course and its groups."""

import hmac

from msgspec import Struct

_ADJECTIVES = (
    *("agile", "bold", "brave", "brisk", "calm", "clever", "cosmic", "daring", "eager", "fancy"),
    *("gentle", "golden", "jolly", "keen", "lively", "lucid", "mellow", "mighty", "nimble"),
    *("polar", "proud", "quick", "quiet", "rapid", "silent", "solar", "steady", "swift", "tidy"),
    *("vivid", "witty", "zesty"),
)
_ANIMALS = (
    *("alpaca", "badger", "beaver", "bison", "camel", "cobra", "condor", "dingo", "egret", "gecko"),
    *("gibbon", "heron", "ibex", "iguana", "koala", "lemur", "llama", "lynx", "marmot", "moose"),
    *("newt", "ocelot", "orca", "otter", "panda", "puffin", "quokka", "tapir", "toucan", "walrus"),
    *("wombat", "zebra"),
)
_SUFFIX_LETTERS = "bcdfghjkmnpqrstvwxz"
_SUFFIX_LENGTH = 4


class Presentation(Struct, frozen=True, kw_only=True):
    """The default shows every group under its own name."""

    title: str | None = None
    pseudonym_key: str = ""  # secret; empty until a group needs a pseudonym
    hides_all_groups: bool = False
    hidden_groups: frozenset[str] = frozenset()
    viewer: str | None = None  # the group that a page is for; it sees its own name

    @property
    def has_pseudonyms(self) -> bool:
        return self.hides_all_groups or bool(self.hidden_groups)

    def get_public_name(self, group: str) -> str:
        """Return the pseudonym of a hidden `group`, such as `calm-otter-kqzt`, or else `group`."""
        if group == self.viewer or not (self.hides_all_groups or group in self.hidden_groups):
            return group
        digest = self.compute_keyed_hash(group)
        suffix = "".join(_SUFFIX_LETTERS[byte % len(_SUFFIX_LETTERS)] for byte in digest)
        adjective = _ADJECTIVES[digest[-1] % len(_ADJECTIVES)]
        return f"{adjective}-{_ANIMALS[digest[-2] % len(_ANIMALS)]}-{suffix[:_SUFFIX_LENGTH]}"

    def compute_keyed_hash(self, text: str) -> bytes:
        return hmac.digest(self.pseudonym_key.encode(), text.encode(errors="replace"), "sha256")
