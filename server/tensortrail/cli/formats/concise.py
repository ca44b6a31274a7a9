"""One line for each finding."""

from tensortrail.cli.formats import Listing
from tensortrail.cli.terminal import printable


def render(listing: Listing) -> str:
    lines = []
    for finding in listing.findings:
        place = listing.styled(listing.documents.place(finding.span), "bold")
        label = listing.styled(f"{finding.severity}[{finding.rule}]", finding.severity)
        lines.append(f"{place}: {label} {printable(finding.message)}\n")
    return "".join(lines)
