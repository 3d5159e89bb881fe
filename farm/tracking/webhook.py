"""Posting a night's news. A webhook's URL is a secret, so no message repeats it."""

import time
from collections.abc import Mapping
from typing import Any

import httpx

from farm.errors import InputError

TIMEOUT_SECONDS = 10
RETRY_SECONDS = (1, 4)


def check(url: str) -> None:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return
    except httpx.InvalidURL:
        pass
    raise InputError("The webhook must be a URL that starts with https:// or http://.")


def post(url: str, document: Mapping[str, Any]) -> str | None:
    """Returns what went wrong, if anything did."""
    for seconds in (0, *RETRY_SECONDS):
        time.sleep(seconds)
        try:
            with httpx.stream("POST", url, json=document, timeout=TIMEOUT_SECONDS) as response:
                if response.is_success:
                    return None
                problem = f"it answered with status {response.status_code}"
                if not response.is_server_error and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                    break
        except httpx.HTTPError as error:
            problem = f"it could not be reached ({type(error).__name__})"
    return problem
