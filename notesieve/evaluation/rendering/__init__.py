"""Shows a report in a terminal or on a page. The figures are worked out in the package above."""
