"""Counting and printing shares."""


def share(part, whole):
    return f"{part}/{whole} ({100 * part / max(whole, 1):.1f}%)"


def share_of_distinct(hits_by_text):
    """Models copy each other's lines, so all the copies of one count as one."""
    hits = round(sum(sum(copies) / len(copies) for copies in hits_by_text.values()))
    return share(hits, len(hits_by_text))
