"""One entry of hosts.toml."""

import re
import shlex
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} should be {expected}")
        return text

    return AfterValidator(check)


def _splittable(text: str) -> str:
    shlex.split(text)
    return text


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Count = Annotated[int, BeforeValidator(_not_a_truth_value)]
Line = Annotated[str, _matching(r"[^\x00-\x1f\x7f]*", "one line, free of control characters")]
Filled = Annotated[Line, _matching(r".*\S.*", "filled in")]
Words = Annotated[Line, AfterValidator(_splittable)]
Command = Annotated[Filled, AfterValidator(_splittable)]
Name = Annotated[str, _matching(r"\w[\w.+-]{0,63}", "at most 64 letters, digits and . _ + -")]
# A ProxyCommand puts these in a shell line, so nothing that a shell reads is allowed.
Destination = Annotated[
    str,
    _matching(
        r"(\w[\w.@+-]*@)?(\w[\w.+-]*|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*(%\w+)?)",
        "HOST, USER@HOST or an alias from your SSH config (a port goes in `port`)",
    ),
]
PublicKey = Annotated[Line, _matching(r"[\w@.-]+ [A-Za-z0-9+/]+=*( .*)?", "like 'ssh-ed25519 AAAA...'")]
Tags = Annotated[tuple[Name, ...], BeforeValidator(lambda tags: [tags] if isinstance(tags, str) else tags)]

SSH_KEYS = ("port", "identity_file", "host_key", "ssh_config")


class Host(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Name
    local: bool = False
    ssh: Destination | None = None
    port: Count | None = Field(default=None, ge=1, le=65535)
    identity_file: Filled | None = None
    host_key: PublicKey | None = None
    ssh_config: Filled | None = None  # in place of the user's own
    slurm: Words | None = None  # options of srun
    cc: Command = "cc"
    cflags: Words = "-O2"
    emulator: Command | None = None
    cpu: Count | None = Field(default=None, ge=0)
    workdir: Filled = "~/.cache/farm"
    cache_mb: Count = Field(default=4096, ge=0, le=1 << 30)
    lock: Annotated[Line, _matching(r"~?/.+", "an absolute path")] = "/tmp/forest-farm.lock"
    timeout: float = Field(
        default=30, ge=1, le=86400
    )  # seconds of silence after which each side gives the other up
    tags: Tags = ()

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if self.name == "all":
            raise ValueError("the name 'all' stands for every host; choose another")
        if self.local == (self.ssh is not None):
            raise ValueError('give exactly one of `local = true` and `ssh = "USER@HOST"`')
        for key in SSH_KEYS:
            if self.local and getattr(self, key) is not None:
                raise ValueError(f"`{key}` needs `ssh`, and this host is local")
        return self

    @property
    def address(self) -> str:
        port = f" port {self.port}" if self.port else ""
        partition = "" if self.slurm is None else f", srun {self.slurm}".rstrip()
        return f"{self.ssh or 'local'}{port}{partition}"
