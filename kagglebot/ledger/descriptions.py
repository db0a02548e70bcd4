"""What a submission's description on Kaggle says, so that a machine with no ledger can recognise it."""

import hashlib
import re

_LONGEST_SUMMARY = 400
"""Or the tag might be cut off."""


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def tag_of(competition: str, file_hash: str) -> str:
    return "kb-" + hash_of(f"{competition}:{file_hash}".encode())[:12]


def basis_of(data_hash: str, metric: str) -> str:
    """Validation scores can be compared only if this is the same."""
    return hash_of(f"{data_hash}:{metric}".encode())[:8]


def summary_of(recipe: str, combiner: str, validation_score: float, basis: str) -> str:
    return f"kagglebot {recipe}, {combiner}, validation {validation_score:.6g} on {basis}"


def tagged(summary: str, tag: str) -> str:
    return f"{summary[:_LONGEST_SUMMARY]} [{tag}]"


def tag_in(description: str) -> str | None:
    return next(reversed(re.findall(r"\[(kb-[0-9a-f]{12})\]", description)), None)


def summary_in(description: str) -> dict[str, str | float | None]:
    """What `summary_of` was given, or nothing if a person wrote the description."""
    pattern = r"kagglebot (.+), (\w+), validation (-?\d{1,20}(?:\.\d+)?(?:e[-+]\d\d)?)(?: on (\w{8}))? \[kb-"
    if not (match := re.match(pattern, description)):
        return {}
    return {"recipe": match[1], "combiner": match[2], "validation_score": float(match[3]), "basis": match[4]}
